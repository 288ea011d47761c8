# shellcheck shell=bash
# Bash completion for bpfprof. The options and their choices come from the program itself.

# Takes compgen's arguments.
_bpfprof_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$word")
}

# Takes a pattern for the names, to which folders are added.
_bpfprof_offer_files() {
    compopt -o filenames 2>/dev/null
    _bpfprof_offer -d
    _bpfprof_offer -f -X "!$1"
}

_bpfprof() {
    local program=${1/#\~/$HOME} word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}
    local commands='list report diff merge doctor' command=() help i
    COMPREPLY=()

    for ((i = 1; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        if declare -F _command_offset >/dev/null; then
            _command_offset $((i + 1))
        elif ((i + 1 == COMP_CWORD)); then
            _bpfprof_offer -c
        else
            _bpfprof_offer_files '*'
        fi
        return
    done

    # Bash makes a word of the = in --option=value.
    [[ $word == = ]] && word=
    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
    ((COMP_CWORD > 1)) && [[ " $commands " == *" ${COMP_WORDS[1]} "* ]] && command=("${COMP_WORDS[1]}")
    help=$(ARGP_HELP_FMT=rmargin=2000 "$program" "${command[@]}" --help 2>/dev/null)

    case $(sed -En "s/^ +(-., )?(--[a-z-]+)=([A-Z]*).*/ \1\2, =\3/p" <<<"$help" | grep -F -- " $option, ") in
    *=PID) _bpfprof_offer -W "$(cd /proc && echo [0-9]*)" ;;
    *=FILE) _bpfprof_offer_files '*' ;;
    *=VIEW | *=KEY)
        _bpfprof_offer -W "$("$program" report "$option=" 2>&1 | sed -n 's/.*one of \(.*\);.*/\1/p' | tr -d ,)"
        ;;
    *=*) ;;
    *)
        if [[ $word == -* ]]; then
            _bpfprof_offer -W "$(sed -En 's/^ +(-., )?(--[a-z-]+).*/\2/p' <<<"$help")"
        elif ((COMP_CWORD == 1)); then
            _bpfprof_offer -W "$commands"
        elif [[ ${command[*]} == report || ${command[*]} == merge ]]; then
            _bpfprof_offer_files '*.json'
        elif [[ ${command[*]} == diff ]]; then
            _bpfprof_offer_files '*.[jp][se][or][nf]'
        fi
        ;;
    esac
    return 0
}

complete -F _bpfprof bpfprof
