# The PowerShell twin of run.sh.
if ($env:CACHEHOOKS_IN_LINE) { exit 0 }
$env:CACHEHOOKS_IN_LINE = '1'
$ErrorActionPreference = 'SilentlyContinue'
$OutputEncoding = [Text.UTF8Encoding]::new($false)
[Console]::OutputEncoding = $OutputEncoding
$payload = [IO.StreamReader]::new([Console]::OpenStandardInput()).ReadToEnd()

$theirs = if ($own) {
    $encoded = [Convert]::ToBase64String([Text.Encoding]::Unicode.GetBytes($own))
    ($payload | & (Get-Process -Id $PID).Path -NoProfile -NonInteractive -OutputFormat Text -EncodedCommand $encoded) -join "`n"
}
$python, $script, $libraries = Get-Content -LiteralPath (Join-Path $PSScriptRoot 'code') -Encoding UTF8 -TotalCount 3
$ours = if ($libraries -and (Test-Path -LiteralPath $script) -and (Test-Path -LiteralPath $libraries.Split([IO.Path]::PathSeparator)[0])) {
    $payload | & $python -I -S $script $libraries cachehooks.statusline.segment 2>$null
}
(@($theirs, $ours) | Where-Object { $_ }) -join ' | '
