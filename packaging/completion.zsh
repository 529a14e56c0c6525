#compdef papitree

_papitree_value() {
    case $1 in
    FILE) _files ;;
    PID) _pids ;;
    SOURCE) compadd @SOURCES@ ;;
    DOMAIN) compadd @DOMAINS@ ;;
    ENGINE) compadd @ENGINES@ ;;
    MODEL) compadd @MODELS@ ;;
    KEY) compadd @KEYS@ ;;
    LIST) _values -s , event @EVENTS@ ;;
    EVENT=N%) compset -P '*,'; compadd -Q -S '' @LIMITS@ ;;
    *) _message $1 ;;
    esac
}

local -a specs=(
    # @ZSH_OPTIONS@
)

if (( $words[(i)--(load|compare)] < $words[(i)--] )); then
    _arguments -s -S $specs '*:saved run:_files'
else
    _arguments -s -S $specs '(-)*:: :_normal'
fi
