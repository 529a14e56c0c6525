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

# summarise SHELLS: describes the workload in run.json, without the SHELLS rows above it. It sets
# $shape to "processes execs threads", $parents to the parent of each process after the first, and
# $faults to whichever of running, parent-guessed, no-exit and not-counted some row is.
summarise() {
    { read -r shape && read -r parents && read -r faults; } < <(field ".processes[$1:] |
        ([length, (map(.execs | length) | add), (map(.threads | length - 1) | add)] | join(\" \")),
        (.[1:] | map(.parent - $1)),
        (map((.flags[] | select(. == \"running\" or . == \"parent-guessed\")),
            (select(.exit == null) | \"no-exit\"),
            (select(.own | any(. == null)) | \"not-counted\")) | unique | join(\" \"))")
}

# each_way CHECK HAZARD [N]: calls CHECK after each run, with $status and $output as from `run`,
# $source, $shells, the number of rows above the workload's, and what `summarise` sets.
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
                summarise "$shells"
                lacks "$faults" running
                "$check"
            done
        done
    done
}

check_answer() {
    equal "$shape $status" "$expected_answer"
    equal "$output" "$expected_output"
    equal "$faults" ''
    [[ -z ${PARENTS-} ]] || equal "$parents" "$PARENTS"
}

# answers 'PROCESSES EXECS THREADS STATUS' STDOUT HAZARD [N]
# PARENTS, if set, lists the parent of each process after the first.
answers() {
    local expected_answer=$1 expected_output=$2
    shift 2
    each_way check_answer "$@"
}
