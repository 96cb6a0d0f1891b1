#compdef collscope
# Completion for zsh. `collscope --complete` gives the words; where it has none, files are offered.
_collscope() {
  local -a found
  found=(${(f)"$(${~words[1]} --complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (($#found)); then
    found=("${(@)${(@)found//:/\\:}/$'\t'/:}")
    _describe collscope found
  else
    compset -P '--*='
    _files
  fi
}
if [[ $funcstack[1] == _collscope ]]; then _collscope "$@"; else compdef _collscope collscope; fi
