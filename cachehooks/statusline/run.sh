# The user's own status line comes first, and stays if cachehooks is gone.
segment() {
  { IFS= read -r python && IFS= read -r script && IFS= read -r libraries; } 2>/dev/null <"$here/code" &&
    [ -f "$script" ] && [ -x "$python" ] && { [ -d "${libraries%%;*}" ] || [ -d "${libraries%%:/*}" ]; } &&
    "$python" -I -S "$script" "$libraries" cachehooks.statusline.segment 2>/dev/null
}

# A line of the user's may be a script that calls this launcher in turn.
[ -n "${CACHEHOOKS_IN_LINE-}" ] && exit 0
export CACHEHOOKS_IN_LINE=1

if [ -z "$own" ]; then
  segment
else
  input=$(cat)
  theirs=$(printf '%s\n' "$input" | (eval "$own"))
  ours=$(printf '%s\n' "$input" | segment)
  printf '%s\n' "$theirs${theirs:+${ours:+ | }}$ours"
fi
exit 0
