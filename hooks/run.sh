# Finds Python and runs main.py, under sh, bash and Git Bash. run.ps1 sources it.
[ "$CACHEHOOKS_SPARED" = "all $CLAUDE_PID" ] && exit 0 # see register.js

main="$CLAUDE_PLUGIN_ROOT/hooks/main.py"
pointer="$CLAUDE_PLUGIN_DATA/python"

if { IFS= read -r python <"$pointer"; } 2>/dev/null && [ -x "$python" ]; then
  "$python" -I -S "$main" 2>/dev/null || rm -f "$pointer" 2>/dev/null
  exit 0
fi

# A desktop app's PATH is short, so the usual places are tried too.
for python in python3 python py /opt/homebrew/bin/python3 /usr/local/bin/python3; do
  found=$(command -v "$python") || continue
  # Without the developer tools, macOS's python3 opens an install dialog.
  [ "$found" = /usr/bin/python3 ] && [ -x /usr/bin/xcode-select ] && ! xcode-select -p >/dev/null 2>&1 && continue
  # The Windows Store stub fails this check.
  if "$python" -I -S -c 'import sys; sys.exit(sys.version_info < (3, 9))' </dev/null >/dev/null 2>&1; then
    "$python" -I -S "$main" --remember 2>/dev/null
    exit 0
  fi
done

advice='cachehooks is off: it needs Python 3.9 or later on the PATH. Install Python, then start a new session.'
while IFS= read -r line || [ -n "$line" ]; do
  case $line in
    *'"/cachehooks:'*) echo "{\"decision\": \"block\", \"reason\": \"$advice\"}" && break ;;
    *'"SessionStart"'*) echo "{\"systemMessage\": \"$advice\"}" && break ;;
  esac
done
