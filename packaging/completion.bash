# Completion of papitree for bash, on top of the bash-completion package.

_papitree_value() {
    local words=
    case $1 in
    FILE) _filedir ;;
    PID) _pids ;;
    SOURCE) words='@SOURCES@' ;;
    DOMAIN) words='@DOMAINS@' ;;
    ENGINE) words='@ENGINES@' ;;
    MODEL) words='@MODELS@' ;;
    KEY) words='@KEYS@' ;;
    EVENT=N%)
        words='@LIMITS@'
        compopt -o nospace
        ;;
    LIST)
        words='@EVENTS@'
        compopt -o nospace
        ;;
    esac
    [[ -n $words ]] || return 0
    mapfile -t COMPREPLY < <(compgen -P "${cur%"${cur##*,}"}" -W "$words" -- "${cur##*,}")
}

_papitree() {
    # Each option, and the name of its argument if it has one.
    local -A argument=(
        # @BASH_OPTIONS@
    )
    local cur word option='' operands=command i
    # Bash makes words of their own of = and :, so `--source=sim` is three and `-e a:b` four.
    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == [=:] ]]; then
            option=${option:-more}
        elif [[ -n $option ]]; then
            option=
        elif [[ $word == --load || $word == --compare ]]; then
            operands=files
        elif [[ $word == -?* && $word != -- ]]; then
            [[ $word == --* ]] || word=-${word: -1}
            option=${argument[$word]-}
        elif [[ $operands == command ]]; then
            [[ $word != -- ]] || ((++i))
            _command_offset "$i"
            return
        fi
    done

    cur=${COMP_WORDS[COMP_CWORD]}
    [[ $cur != = ]] || cur=
    if [[ -n $option ]]; then
        _papitree_value "$option"
    elif [[ $cur == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "${!argument[*]}" -- "$cur")
    elif [[ $operands == files ]]; then
        _filedir
    else
        _command_offset "$COMP_CWORD"
    fi
}

complete -F _papitree papitree
