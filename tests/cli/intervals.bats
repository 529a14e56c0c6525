#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016
load hazards

intervals_add_up() {
    holds '. as $run | .totals | to_entries |
        all(.key as $event | .value == ($run.intervals | map(.totals[$event]) | add))'
    holds '[.intervals[].totals[]] | all(. == null or . >= 0)'
}

@test "intervals add up exactly, for the tree and for each process, under every source" {
    for source in $(sources); do
        traced "$source" -I 20 -- sh -c \
            "$HAZARDS fanout 20; sleep 0.1; $HAZARDS thread-exec; $HAZARDS kill-child 5; $HAZARDS pages; :"
        holds '.intervals | length > 2'
        intervals_add_up
        holds '([.intervals[].processes[]?] | group_by(.id) |
            map({key: "\(.[0].id)", value: map(.own[]) | add}) | from_entries) as $sums |
            all(.processes[]; ($sums["\(.id)"] // 0) == ([.own[]] | add))'
    done
}

@test "an interval is printed while the command runs, from a fresh read of a task that never stops" {
    need_perf_events
    "$PAPITREE" -e task-clock -I 20 --json run.json -- sh -c 'until [ -e go ]; do :; done' 2>live 3>&- &
    eventually eval '(($(grep -c "sh -c" live) >= 3))' || { touch go && false; }
    touch go
    wait $!
    holds '[.intervals[] | select(.totals["task-clock"] > 0)] | length >= 3'
}

@test "intervals have each process's CPU time, which adds up exactly, even with nothing counted" {
    traced none -I 20 -- sh -c "$WORKLOADS/titles threads; /bin/true; :"
    holds '[.intervals[].processes[] | select(.id == 1)] | length > 2'
    holds '[.intervals[].processes[]] as $all |
        all(.processes[]; .id as $id | .cpu_ns == ($all | map(select(.id == $id).cpu_ns) | add))'
}

@test "intervals keep to their grid: no two end in one period" {
    traced none -I 10 -- sleep 0.5
    holds '.intervals[:-1] | map(.end_ns / 1e7 | floor) | length > 5 and . == unique'
}

@test "an idle interval counts zero, and lists no process" {
    need_perf_events
    traced perf -I 20 -- sleep 0.4
    holds '.intervals | any(.totals["page-faults"] == 0 and (.processes | length) == 0)'
}

@test "the CPUs add up to the total, which is the whole tree's" {
    need_perf_events
    for source in perf papi; do
        traced "$source" -e page-faults --per-cpu -I 10 -- sh -c "$HAZARDS pages 2000 5000; :"
        equal "$(field '.cpus | length')" "$(getconf _NPROCESSORS_ONLN)"
        holds '.totals["page-faults"] == ([.cpus[].totals["page-faults"]] | add) and .status == null'
        between 7000 "$(field '.totals["page-faults"]')" 7500
        holds '.processes | length == 3 and all(.own["page-faults"] == null)'
        intervals_add_up
    done
}

@test "under taskset -c 1, everything is on CPU 1" {
    need_perf_events
    taskset -c 1 true || skip "there is no CPU 1"
    for source in perf papi; do
        use_source "$source"
        taskset -c 1 "${tracer[@]}" -e page-faults --per-cpu -- "$HAZARDS" pages 2000 5000
        equal "$(field '.cpus | map(select(.totals["page-faults"] != 0).cpu)')" '[1]'
    done
}
