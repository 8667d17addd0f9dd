# run.ps1 for the Stop hook. A POSIX shell does not start Python where register.js says that it does this work later.
echo --% >/dev/null;: ' | Out-Null
<#'
[ "$CACHEHOOKS_SPARED" = "Stop $CLAUDE_PID" ] || . "$CLAUDE_PLUGIN_ROOT/hooks/run.sh"
exit #>

. (Join-Path $PSScriptRoot 'run.ps1')
