# Completion for accdctl, accd and accd-cc. Commands and options come from their --help.
# shellcheck shell=bash

# Prints the commands and long options of the command that is given.
_accd_words() {
    LC_ALL=C ARGP_HELP_FMT=rmargin=4000 "$@" --help 2>/dev/null |
        sed -nE 's/^  ([a-z][a-z-]*)  .*/\1/p; s/^  (-., |    )(--[a-z-]+=?).*/\2/p; /^  -., --help /q'
}

_accd() {
    local command=("${1/#\~/$HOME}") current=$2 words i word
    words=$(_accd_words "${command[@]}")
    for ((i = 1; i <= COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        # These two go on with a command line of their own. Bash makes a word of each =.
        if [[ ${command[1]:-${1##*/}} == @(run|accd-cc) && $word != @(-*|=) &&
            ${COMP_WORDS[i - 1]} != = ]]; then
            if declare -F _command_offset >/dev/null; then
                _command_offset "$i"
            elif ((i == COMP_CWORD)); then
                mapfile -t COMPREPLY < <(compgen -c -- "$current")
            fi
            return
        elif ((i < COMP_CWORD)) && [[ $word != -* && $'\n'$words$'\n' == *$'\n'"$word"$'\n'* ]]; then
            command+=("$word")
            words=$(_accd_words "${command[@]}")
        fi
    done
    [[ $current == -* ]] || words=$(grep -v '^-' <<<"$words")
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
    [[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace 2>/dev/null
}

complete -o default -F _accd accd accdctl accd-cc
