# Completion for bash. `collscope --complete` gives the words; where it has none, files are offered.
_collscope() {
  local words line=${COMP_LINE:0:COMP_POINT}
  # COMP_WORDS is also split at = and :, which flags and names contain.
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  local typed=${words[-1]}
  local kept=${typed%"${typed##*["$COMP_WORDBREAKS"]}"}
  mapfile -t COMPREPLY < <("${words[0]/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null | cut -f1)
  COMPREPLY=("${COMPREPLY[@]#"$kept"}")
}
complete -o default -F _collscope collscope
