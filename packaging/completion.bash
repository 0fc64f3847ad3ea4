# shellcheck shell=bash
# Completes ckpt and ckptscope in bash. It reads their help, so the two cannot disagree.

_ckptscope_complete() {
  local program=$1 typed=$2 first=${COMP_WORDS[1]} commands command=() words=
  commands=$("$program" --help 2>/dev/null |
    sed -nE '/^(SUB)?C(ommands|OMMANDS):/,/^$/ s/^  ([a-z-]+( [a-z]+)?)( {2,}.*)?$/\1/p')
  # Only a command that the help lists is passed to the program.
  if grep -qxF -- "$first ${COMP_WORDS[2]-}" <<<"$commands"; then
    command=("$first" "${COMP_WORDS[2]}")
  elif grep -qxF -- "$first" <<<"$commands" && [[ $first ]]; then
    command=("$first")
  fi
  if [[ $typed == -* ]]; then
    words=$("$program" "${command[@]}" --help 2>/dev/null |
      sed -nE 's/^ +(-[a-z], *)?(--[a-z0-9-]+).*/\2/p')
  elif ((COMP_CWORD == 1)); then
    words=$(cut -d' ' -f1 <<<"$commands" | uniq)
  elif ((COMP_CWORD == 2)); then
    words=$(awk -v first="$first" '$1 == first { print $2 }' <<<"$commands")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}

# Where nothing is offered, bash offers files.
complete -o default -F _ckptscope_complete ckpt ckptscope
