# shellcheck shell=bash
# Completes the options and subcommands that the program's own --help lists; else file names.
_slurmboot() {
  local typed=${COMP_WORDS[COMP_CWORD]} subcommand=() help words
  [[ $COMP_CWORD = 1 || ${COMP_WORDS[1]} = -* ]] || subcommand=("${COMP_WORDS[1]}")
  help=$("$1" "${subcommand[@]}" --help 2>/dev/null)
  if [[ $typed = -* ]]; then
    words=$(grep -oE '^  (-.,)?--[a-z-]+' <<<"$help" | sed 's/^.*--/--/')
  elif [ "$COMP_CWORD" = 1 ]; then
    words=$(sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p' <<<"$help")
  fi
  mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$typed")
}
complete -o default -F _slurmboot slurmboot-bundle slurmboot-agent
