# What a comparison says of changes that are not the program's own.
# shellcheck disable=SC2016
load helpers
load made_runs
load compare

# job INSTRUCTIONS L1D-MISSES: a filter for a simulated run of one process
job() {
    echo "[process(null; [\"a\"]; {instructions: $1, \"l1d-misses\": $2})] | run | simulated | .sim_model = \"cpu\""
}

gate() {
    run -1 compare --fail-above instructions=5% "$@"
}

@test "a real gate that a larger environment trips names it, in every format" {
    need_sim
    "$PAPITREE" -q --source=sim --json old.json -- true
    mapfile -t variables < <(seq -f 'V%g=abcdefgh' 600)
    env "${variables[@]}" "$PAPITREE" -q --source=sim --json new.json -- true
    equal $(($(field .environment_variables new.json) - $(field .environment_variables old.json))) 600
    lacks "$(<new.json)" abcdefgh
    gate -q --markdown comment.md --json change.json
    contains "$output" "likely cause is the environment"
    contains "$(<comment.md)" "likely cause is the environment"
    contains "$(field '.limits[0].likely_cause' change.json)" "env -i"
}

@test "the environment is not blamed for more than it can explain" {
    local small='.environment_variables = 20 | .environment_bytes = 1000'
    local large='.environment_variables = 30 | .environment_bytes = 1200'
    runs "$(job 1e5 1e3) | $small" "$(job 1.1e5 1e3) | $large"
    gate
    contains "$output" "grew from 20 variables in 1000 bytes to 30 in 1200"
    runs "$(job 1e6 1e3) | $small" "$(job 2e6 1e3) | $large"
    gate
    lacks "$output" environment
}

@test "a gate names the CPU's features that differ, or else its model" {
    runs "$(job 1e6 1e3) | .cpu_features = \"avx avx2 erms\"" "$(job 2e6 1e3) | .cpu_features = \"avx avx2 avx512f\""
    gate
    contains "$output" "the CPU (+avx512f -erms)"
    runs "$(job 1e6 1e3) | .cpu_features = \"avx\"" "$(job 2e6 1e3) | .cpu_features = \"avx\" | .cpu = \"Other\""
    gate
    lacks "$output" "the CPU"
    runs "$(job 1e6 1e3)" "$(job 2e6 1e3) | .cpu = \"Other\""
    gate
    contains "$output" "the CPU (Example CPU, then Other)"
}

@test "a gate suspects spinning only where threads gained instructions and no misses" {
    local threads='.processes[0] |= (.threads = [{tid: 100, own}, {tid: 101, own}])'
    runs "$(job 1e6 1e4) | $threads" "$(job 3e7 1e4) | $threads"
    gate
    contains "$output" "threads that spin"
    runs "$(job 1e6 1e4) | $threads" "$(job 3e7 3e5) | $threads"
    gate
    lacks "$output" spin
    runs "$(job 1e6 1e4)" "$(job 3e7 1e4)"
    gate
    lacks "$output" spin
}

@test "where pauses are counted, threads are suspected of spinning only if those grew" {
    local threads='.events += [{name: "pauses"}] | .processes[0] |= (.own.pauses = $pauses
        | .threads = [{tid: 100, own}, {tid: 101, own}]) | .totals.pauses = $pauses'
    runs "$(job 1e6 1e4) | 0 as \$pauses | $threads" "$(job 3e7 1e4) | 1e6 as \$pauses | $threads"
    gate
    contains "$output" "threads that spin"
    runs "$(job 1e6 1e4) | 0 as \$pauses | $threads" "$(job 3e7 1e4) | 0 as \$pauses | $threads"
    gate
    lacks "$output" spin
}

@test "against a baseline of an older revision the limits apply, with a warning" {
    runs "$(job 1e6 1e3)" "$(job 2e6 1e3) | .sim_revision = 2"
    gate -q
    [[ $output =~ corrected\ between\ the\ runs\ \(revision\ 1,\ then\ 2\):\ .*rep.*make\ the\ old\ run\ again ]]
    runs "$(job 1e6 1e3) | .sim_revision = 2000000000" "$(job 1e6 1e3) | .sim_revision = 2"
    run -0 compare --fail-above instructions=5%
    contains "$output" "make the new run again"
    runs "$(job 1e6 1e3) | .sim_model = \"lru\"" "$(job 1e6 1e3) | .sim_model = \"lru\" | .sim_revision = 2"
    lacks "$(compare)" corrected
}

@test "a baseline that release 0.1.0 saved still gates, and the warning says what was corrected" {
    need_translator
    cp "$ROOT/tests/fixtures/saved-by-0.1.0.json" old.json
    run -3 "$PAPITREE" -q --source=sim --sim-cache "$(field .geometry old.json)" --json new.json -- sh -c 'exit 3'
    run -0 compare -q --fail-above instructions=5%,memory-cost=5%
    contains "$output" 'counts a rep instruction once'
    run -1 "$PAPITREE" --compare new.json old.json --fail-above memory-cost=5%
}

@test "one heavy sample among light ones is no change, though as many equal ones would be" {
    local filter="$SAMPLING"'[process(null; ["a"]; counts(1e8; 1e7)) | profile([[100, "main"], [20, "strlen"]])
        | .profile.stacks[0].weight = 1e7 | .profile.stacks[1] += '
    # 20 samples of 1,000 events, then 19 of those and one of 320,000
    runs "$filter {weight_squares: 20e6}] | sampled" "$filter {weight: 339000, weight_squares: (19e6 + 320000 * 320000)}] | sampled"
    lacks "$(compare)" strlen
    # The same, in runs that were saved without the squares
    runs "$filter {}] | sampled" "$filter {weight: 339000}] | sampled"
    lacks "$(compare)" strlen
    runs "$filter {weight_squares: 20e6}] | sampled" "$filter {weight: 339000, samples: 339, weight_squares: 339e6}] | sampled"
    contains "$(compare)" "strlen in a"
}

@test "a comparison of one process gives its figures once" {
    alone l1d-misses 1e6 2e6
    equal "$(compare --markdown comment.md | grep -c l1d-misses) $(grep -c l1d-misses comment.md)" "1 1"
}
