#compdef lanes
_lanes() {
  local -a found
  found=(${(f)"$(lanes completion --line="${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _lanes ]]; then
  _lanes "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }
  compdef _lanes lanes
fi
