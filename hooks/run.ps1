# hooks.json has one command for every shell, so this file is valid in both kinds: a POSIX shell leaves for run.sh,
# inside what PowerShell reads as a comment.
echo --% >/dev/null;: ' | Out-Null
<#'
. "$CLAUDE_PLUGIN_ROOT/hooks/run.sh"
exit #>

# Python inherits stdin, so the payload never passes through a code page.
$ErrorActionPreference = 'SilentlyContinue'
$main = Join-Path $PSScriptRoot 'main.py'
$pointer = "$env:CLAUDE_PLUGIN_DATA/python"

$python = Get-Content -LiteralPath $pointer -Encoding UTF8 -TotalCount 1
if ($python -and (Test-Path -LiteralPath $python)) {
    & $python -I -S $main 2>$null
    if ($LASTEXITCODE) { Remove-Item -LiteralPath $pointer }
    return
}

foreach ($python in Get-Command py, python3, python -CommandType Application) {
    # The Windows Store stub fails this check.
    '' | & $python -I -S -c 'import sys; sys.exit(sys.version_info < (3, 9))' >$null 2>$null
    if ($LASTEXITCODE -eq 0) {
        & $python -I -S $main --remember 2>$null
        return
    }
}

$advice = 'cachehooks is off: it needs Python 3.9 or later on the PATH. Install Python, then start a new session.'
$payload = [Console]::In.ReadToEnd()
if ($payload.Contains('"/cachehooks:')) { @{ decision = 'block'; reason = $advice } | ConvertTo-Json -Compress }
elseif ($payload.Contains('"SessionStart"')) { @{ systemMessage = $advice } | ConvertTo-Json -Compress }
