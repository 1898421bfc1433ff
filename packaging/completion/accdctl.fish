# Completion for accdctl, accd and accd-cc. Commands and options come from their --help.

# Prints each command and long option of the command that is given, with a tab and its meaning.
function __accd_entries
    env LC_ALL=C ARGP_HELP_FMT=rmargin=4000,opt-doc-col=60 $argv --help 2>/dev/null | sed '/^  -., --help /q' |
        string replace -rf '^  (?:([a-z][a-z-]*)  |(?:-., |    )(--[a-z-]+=?)\S*) *(.*)' '$1$2\t$3'
end

function __accd_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l command $words[1]
    set -l entries (__accd_entries $command)
    for i in (seq 2 (math (count $words) + 1))
        set -l word $words[$i]
        set -q words[$i]; or set word $current
        # These two go on with a command line of their own.
        if contains -- (basename $command[-1]) run accd-cc; and not string match -q -- '-*' "$word"
            complete -C (string join ' ' -- (string escape -- $words[$i..]) "$current")
            return
        else if set -q words[$i]; and contains -- "$word" (string match -rg '^([a-z-]+)\t' -- $entries | string match -v -- '-*')
            set -a command $word
            set entries (__accd_entries $command)
        end
    end
    set -l commands (string match -v -- '-*' $entries)
    if string match -q -- '-*' "$current"
        string match -- '-*' $entries
    else if set -q commands[1]
        printf '%s\n' $commands
    else
        __fish_complete_path "$current"
    end
end

for program in accd accdctl accd-cc
    complete -c $program -f -a '(__accd_complete)'
end
