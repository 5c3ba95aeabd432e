# shellcheck shell=bash
# Answers --help and wrong usage before anything is installed. The grammar is read from the
# program's own help texts, of which ../help holds copies. What passes here, the program checks again.

# Usage: refuse_usage COMMAND CAUSE
refuse_usage() {
  printf 'netproof: error: %s\n  See portable/run %s--help.\n' "$2" "${1:+$1 }" >&2
  exit 2
}

# Usage: check_value COMMAND FLAG PLACEHOLDER VALUE
check_value() {
  local number='0*[1-9][0-9]*' pattern wanted
  case $3 in
    N | SECONDS | MINUTES) pattern=$number wanted="a whole number above 0" ;;
    NAME=N) pattern="[^=]*=$number" wanted="NAME=NUMBER" ;;
    \{*) pattern=$(tr '{,}' '(|)' <<<"$3") wanted="one of $3" ;;
    *) return 0 ;;
  esac
  [[ $4 =~ ^$pattern$ ]] || refuse_usage "$1" "$2 expects $wanted, found '$4'."
}

# Usage: check_operands COMMAND HELP_TEXT COUNT
check_operands() {
  local kinds least=0 most=0 operand
  # What is left of the usage lines without the options, such as "OLD [NEW]".
  read -ra kinds < <(sed -E '/^$/q' <<<"$2" | tr '\n' ' ' | sed -E 's/^usage: \S+ \S+//; s/\[-[^]]*\]//g; s/$/\n/')
  for operand in "${kinds[@]}"; do
    [[ $operand != ...* ]] || return 0
    most=$((most + 1))
    [[ $operand == \[* ]] || least=$((least + 1))
  done
  (($3 >= least && $3 <= most)) || refuse_usage "$1" "$1 takes ${kinds[*]}, and was given $3 such arguments."
}

# Usage: check_arguments COMMAND HELP_TEXT ARGUMENT...
check_arguments() {
  local command=$1 help=$2 line word flag value has_value known matches operands=0 given=" "
  shift 2
  local -A placeholders=()
  while IFS= read -r line; do
    [[ $line =~ ^\ \ ((-[a-z]),\ )?(--[a-z-]+)(\ ([^ ]+))? ]] || continue
    placeholders[${BASH_REMATCH[3]}]=${BASH_REMATCH[5]}
    [[ -z ${BASH_REMATCH[2]} ]] || placeholders[${BASH_REMATCH[2]}]=${BASH_REMATCH[5]}
  done <<<"$help"

  while (($# > 0)); do
    word=$1
    shift
    if [[ $word == -- ]]; then
      operands=$((operands + $#))
      break
    elif [[ $word =~ ^(--[^=\ ]+)(=(.*))?$ || $word =~ ^(-[a-zA-Z])(=?([^\ ]+))?$ ]]; then
      flag=${BASH_REMATCH[1]} has_value=${BASH_REMATCH[2]} value=${BASH_REMATCH[3]}
    else
      operands=$((operands + 1))
      continue
    fi

    # A flag may be cut short while no other starts in the same way.
    matches=()
    for known in "${!placeholders[@]}"; do
      [[ $known != "$flag" ]] || { matches=("$known") && break; }
      [[ $known != "$flag"* ]] || matches+=("$known")
    done
    ((${#matches[@]} > 0)) || refuse_usage "$command" "$command has no flag ${flag@Q}."
    ((${#matches[@]} == 1)) || refuse_usage "$command" "$flag could be any of: ${matches[*]}."
    flag=${matches[0]}
    given+="$flag "

    if [[ $flag == -h || $flag == --help ]]; then
      printf '%s\n' "$help"
      exit 0
    elif [[ -z ${placeholders[$flag]} ]]; then
      [[ -z $has_value ]] || refuse_usage "$command" "$flag takes no value."
      continue
    elif [[ -z $has_value ]]; then
      [[ $# != 0 && ! $1 =~ ^-[-a-zA-Z][^\ ]*$ ]] || refuse_usage "$command" "$flag expects ${placeholders[$flag]}."
      value=$1
      shift
    fi
    check_value "$command" "$flag" "${placeholders[$flag]}" "$value"
  done

  check_operands "$command" "$help" "$operands"
  [[ $command != try || $operands != 0 || $given =~ --(commits|tree|image|config) ]] ||
    refuse_usage try "try takes patches, --commits, --tree or --image, or a --config alone."
}

# Usage: check_usage HELP_FOLDER ARGUMENT...
check_usage() {
  local folder=$1 command=${2---}
  shift
  if [[ $command == -h || ($command == --h* && --help == "$command"*) || $* =~ ^(fetch|lock)\ (-h|--help)$ ]]; then
    cat "$folder/netproof.txt"
    exit 0
  elif [[ $command == lock ]]; then
    (($# == 1)) || refuse_usage "" "lock takes no arguments."
  elif [[ $command == fetch ]]; then
    [[ $* =~ ^fetch(\ --linux[\ =][0-9.]+)?$ ]] || refuse_usage "" "fetch takes no arguments but --linux VERSION."
  elif [[ $command == --* ]]; then
    check_arguments bench "$(<"$folder/bench.txt")" "$@"
  elif [[ $command =~ ^[a-z]+$ && $command != netproof && -f $folder/$command.txt ]]; then
    check_arguments "$command" "$(<"$folder/$command.txt")" "${@:2}"
  else
    refuse_usage "" "there is no command ${command@Q}."
  fi
}
