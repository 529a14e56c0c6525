# Runs a workload of tests/workloads/hazards under every source, directly and behind a shell. A
# shell changes the order in which the kernel reports a child and its parent's fork.
# shellcheck disable=SC2154
load helpers

# Sets $tracer to a papitree command that uses this source, saves run.json and prints nothing.
use_source() {
    tracer=("$PAPITREE" --source="$1" -q --json run.json)
    [[ $1 != papi ]] || tracer[0]=$FAKE_PMU
    [[ $1 != perf ]] || tracer+=(-e page-faults)
}

# traced SOURCE ARGUMENT...
traced() {
    use_source "$1"
    rm -f run.json
    "${tracer[@]}" "${@:2}"
}

# The sources that can run here, of those in SOURCES if that is set.
sources() {
    local source
    for source in ${SOURCES:-perf papi sim}; do
        case $source in
        sim) has_sim || continue ;;
        perf | papi) has_perf_events || continue ;;
        esac
        echo "$source"
    done | grep . || echo none
}

# "processes execs threads" of the workload itself, with SHELLS rows above it left out.
shape() {
    field ".processes[$1:] | [length, (map(.execs | length) | add),
        (map(.threads | length - 1) | add)] | join(\" \")"
}

# each_way CHECK HAZARD [N]: calls CHECK after each run, with $status and $output as from `run`,
# $source, and $shells, the number of rows above the workload's.
each_way() {
    local check=$1 round
    shift
    for source in $(sources); do
        for ((round = 0; round < ${ROUNDS:-1}; round++)); do
            for shells in 0 1; do
                echo "hazards $* under $source, behind $shells shells"
                local command=("$HAZARDS" "$@")
                # shellcheck disable=SC2016
                ((shells == 0)) || command=(sh -c '"$@"; exit $?' sh "${command[@]}")
                run --separate-stderr traced "$source" --wait-all -- "${command[@]}"
                ((status != 77)) || skip "this system can't run it: ${stderr-}"
                holds 'all(.processes[]; .flags | index("running") | not)'
                "$check"
            done
        done
    done
}

check_answer() {
    equal "$(shape "$shells") $status" "$expected_answer"
    equal "$output" "$expected_output"
    holds 'all(.processes[]; .exit != null and (.flags | index("parent-guessed") | not))'
    holds 'all(.processes[]; .own | all(. != null))'
    [[ -z ${PARENTS-} ]] || equal "$(field ".processes[$shells + 1:] | map(.parent - $shells)")" "$PARENTS"
}

# answers 'PROCESSES EXECS THREADS STATUS' STDOUT HAZARD [N]
# PARENTS, if set, lists the parent of each process after the first.
answers() {
    local expected_answer=$1 expected_output=$2
    shift 2
    each_way check_answer "$@"
}
