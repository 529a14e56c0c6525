#!/usr/bin/env bats
# Runs that earlier releases saved. The files in tests/fixtures are never rewritten.
load helpers

# Simulated, with --stacks, --annotate, --data, -I 100, a region, two threads, an exec and a crash.
OLD=$ROOT/tests/fixtures/saved-by-0.1.0.json

@test "a run of 0.1.0 opens whole: saving it again keeps every value" {
    "$PAPITREE" --load "$OLD" -q --json run.json
    jq --slurpfile again run.json '. as $old | [paths(type | . != "object" and . != "array")] |
        {count: length, changed: map(select(. as $path | ($old | getpath($path)) != ($again[0] | getpath($path))))}' \
        "$OLD" >values.json
    equal "$(field .changed values.json)" '[]'
    holds '.count > 1000' values.json
}

@test "a run of 0.1.0 shows all its parts, without its program or source file" {
    local part
    run -0 "$PAPITREE" --load "$OLD" --threads --annotate --data
    for part in Simulated 'region walk, 3 calls' 'main thread' 'by_columns (walk.c:11)' 'sum += grid[' \
        'global counters' 'false sharing' '4096 bytes apart' 'from abort' '1.265 s'; do
        contains "$output" "$part"
    done
}

@test "a run of 0.1.0 goes into every format, and into a comparison" {
    local format
    "$PAPITREE" --load "$OLD" -q --{csv=csv,html=html,trace=trace,markdown=markdown,folded=folded,callgrind=callgrind}
    for format in csv html trace markdown folded callgrind; do grep -q walk "$format"; done
    grep -q ",$(field '.processes[1].own.instructions' "$OLD")," csv
    "$PAPITREE" --compare "$OLD" "$OLD" --fail-above l1d-misses=1%
}
