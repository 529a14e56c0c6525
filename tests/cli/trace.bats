# --trace: Chrome's trace-event JSON.
load helpers
load made_runs

# trace FILTER [JQ-OPTION]...: writes the made-up run as trace.json
trace() {
    made_run run.json "$@"
    "$PAPITREE" -q --load run.json --trace trace.json
}

events() {
    field "[.traceEvents[] | select(.ph == \"$1\")] | $2" trace.json
}

@test "each process is one slice, in microseconds, with its figures" {
    trace 'build | run'
    equal "$(events X 'map([.ts, .dur] | map(. / 1000))')" \
        '[[0,1000],[0,500],[0,500],[500,500],[500,400],[900,100]]'
    equal "$(events X '.[4] | [.name, (.args | .command, .pid, .["l1d-misses"], .["l1d-hit"], .["cpu ns"])]')" \
        '["cc1 b.c","cc1 b.c",104,300000,0.7,"not counted"]'
}

@test "an arrow leads from each parent's track to its child's" {
    trace 'build | run'
    equal "$(events s 'map(.tid)')" "$(events X '[.[0, 1, 0, 3, 3].tid]')"
    equal "$(events f 'map([.tid, .ts])')" "$(events X '.[1:] | map([.tid, .ts])')"
}

@test "slices of one track never overlap, and there are no more tracks than the overlap needs" {
    # shellcheck disable=SC2016
    trace '[process(null; ["root"]; {}) | during(0; 2000)] + [range(300) as $i |
        process(0; ["child"]; {}) | ($i * 7919 % 1000) as $at | during($at; $at + 1 + $i % 40)] | run'
    equal "$(events X 'group_by(.tid) | map(sort_by(.ts) | . as $lane |
        range(1; length) | select($lane[. - 1].ts + $lane[. - 1].dur > $lane[.].ts))')" '[]'
    equal "$(events X 'map(.tid) | unique | length')" "$(field '.processes as $all |
        [$all[].start_ns as $at | $all | map(select(.start_ns <= $at and $at < .end_ns)) | length] | max')"
}

@test "intervals are counter tracks: counts per second, and rates" {
    trace 'build | run | .intervals = [interval(500; counts(4000; 1000)), interval(750; counts(4000; 400))]'
    equal "$(events C 'map(select(.name == "l1d-misses per second") | [.ts, .args.value] | map(. + 0))')" \
        '[[0,2000],[500000,1600],[750000,1600]]'
    equal "$(events C 'map(select(.name == "l1d-hit").args.value)')" '[0.75,0.9,0.9]'
}

@test "a figure that is not exact says so in its name" {
    trace 'build | .[1] |= estimated(0.5) | .[2] |= not_counted("no") | run | simulated
        | .intervals = [interval(500; counts(4000; 1000)), interval(750; counts(0; 0))]'
    equal "$(events X '.[1].args["l1d-misses (simulated) (estimated)"]')" 2000
    equal "$(events X '.[2].args["l1d-misses (simulated)"]')" "not counted"
    equal "$(events C 'map(.name | select(startswith("l1d-hit"))) | unique[]')" \
        "l1d-hit (simulated) (held over gaps)"
}

@test "a live run with any bytes in its arguments gives valid JSON" {
    "$PAPITREE" -q --source=none --trace trace.json -- sh -c '/bin/true; /bin/true' $'\xff"\\\n<'
    equal "$(events X 'map(.args.outcome) | unique[]')" "exit 0"
    contains "$(events X '.[0].args.command')" '\xff'
}
