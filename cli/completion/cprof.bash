# shellcheck shell=bash
# Bash completion for cprof and cprof-viewer. Commands and options come from --help, so they never
# fall behind the program.

_cprof_offer() {
  mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# Prints the help of the program and command given.
_cprof_help() {
  LC_ALL=C.UTF-8 "$@" --help 2>/dev/null
}

_cprof_options() {
  _cprof_help "$@" | sed -nE 's/^ +(-., )?(--[a-z][a-z-]*).*/\2/p'
}

# Succeeds if the word $1 is an option that the help on standard input shows with a value.
_cprof_takes_value() {
  [[ $1 =~ ^--?[A-Za-z][a-z-]*$ ]] && grep -qE -e "^ +($1, --[a-z-]+|(-., )?$1)="
}

_cprof() {
  local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} help i
  COMPREPLY=()

  if [ "$COMP_CWORD" -eq 1 ]; then
    _cprof_offer "$(_cprof_help "$program" | sed -nE 's/^  ([a-z]+) .*/\1/p') --help --version" "$word"
    return
  fi

  # What follows the options of record and stat is another command's line.
  if [ "$command" = record ] || [ "$command" = stat ]; then
    help=$(_cprof_help "$program" "$command")
    for ((i = 2; i < COMP_CWORD; i++)); do
      if [ "${COMP_WORDS[i]}" = -- ]; then
        i=$((i + 1))
        break
      elif [ "${COMP_WORDS[i + 1]}" = = ]; then
        i=$((i + 2))
      elif _cprof_takes_value "${COMP_WORDS[i]}" <<<"$help"; then
        i=$((i + 1))
      elif [[ ${COMP_WORDS[i]} != -* ]]; then
        break
      fi
    done
    if [ "$i" -lt "$COMP_CWORD" ]; then
      return
    elif [ "$i" -eq "$COMP_CWORD" ] && [[ $word != -* ]]; then
      mapfile -t COMPREPLY < <(compgen -c -- "$word")
      return
    fi
  fi

  if [ "$previous" = = ]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi
  case $previous in
    --format) _cprof_offer "perfetto chrome folded svg vega-lite html pprof csv" "$word" ;;
    --source) _cprof_offer "sections samples" "$word" ;;
    -e | --event | --events)
      _cprof_offer "cpu-clock task-clock page-faults context-switches cpu-migrations cycles
        instructions branches branch-misses cache-references cache-misses" "$word"
      ;;
    *) [[ $word != -* ]] || _cprof_offer "$(_cprof_options "$program" "$command")" "$word" ;;
  esac
}

_cprof_viewer() {
  COMPREPLY=()
  [[ $2 != -* ]] || _cprof_offer "$(_cprof_options "$1")" "$2"
}

complete -o default -F _cprof cprof
complete -o default -F _cprof_viewer cprof-viewer
