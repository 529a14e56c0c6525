# --fail-above.
load helpers
load made_runs
load report
load compare

@test "a gate trips above its limit, and not at it" {
    alone l1d-misses 1000 1070
    run -0 compare --fail-above l1d-misses=7%
    contains "$output" "Passed: l1d-misses went from 1000 to 1070 (+7.0%), within the limit of 7%"
    run -1 compare --fail-above ' L1D_Misses = 6.9 % , ' --fail-above l1d-misses=50%
    contains "$output" "FAILED: l1d-misses went from 1000 to 1070 (+7.0%), over the limit of 6.9%"
    run -1 compare -q --fail-above l1d-misses=0%
    equal "${output%%: l1d*}" "papitree: FAILED"
    alone l1d-misses 0 1
    run -1 compare --fail-above l1d-misses=1000%
}

@test "unlike runs get a warning, and no gate passes on them" {
    local filter warning
    while IFS=: read -r filter warning; do
        runs 'build | run' "build | run | $filter"
        run -0 compare
        contains "$output" "Warning: $warning"
        run -125 compare -q --fail-above l1d-misses=5%
        contains "$output" "papitree: cannot apply the limit on l1d-misses"
    done <<'END'
simulated:the runs have different sources
.recipe = "other":the runs have different recipes
.domain = "all":the runs have different domains
.events[1].terms = ["other"]:the runs counted l1d-misses with different native events
.exit.code = 2:the runs have different outcomes
del(.events[1], .totals["l1d-misses"], .processes[].own["l1d-misses"]):only the old run counted l1d-misses
END
}

@test "no gate passes on a total that is missing, partial, or better when it grows" {
    local limit filter reason
    while IFS=: read -r limit filter reason; do
        runs 'build | run' "build | $filter | run"
        run -125 compare -q --fail-above "$limit=5%"
        contains "$output" "$reason"
    done <<'END'
l2-misses:.:neither run counted it
cpu:.:the old run has no figure for it
l1d-hit:.:put the limit on l1d-misses
l1d-misses:map(not_counted("no PMU")):no PMU
l1d-misses:.[4] |= not_counted("lost"):the new run counted only part of it
END
}

@test "a gate applies where both runs kept the same processes from the simulator, and says so" {
    local skip='(not_counted("not chosen") | .flags = ["not-simulated"])'
    runs "build | .[0] |= $skip | run | simulated" "build | .[0] |= $skip | run | simulated"
    run -0 compare --fail-above l1d-misses=5%
    contains "$output" "in the processes that were simulated"
    made_run new.json "build | .[0, 4] |= $skip | run | simulated"
    run -125 compare --fail-above l1d-misses=5%
}

@test "a limit that isn't EVENT=N% is refused" {
    local limit
    runs 'build | run' 'build | run'
    for limit in '' ',' l1d-misses l1d-misses=5 =5% l1d-misses=% l1d-misses=-1% l1d-misses=nan% l1d-misses=0x10% @a=5% l1d-misses@=5%; do
        run -125 compare --fail-above "$limit"
        contains "$output" "--fail-above"
    done
}

@test "a row that is over its limit is never within noise" {
    alone l1d-misses 1000000 1030000
    contains "$(compare --fail-above l1d-misses=3%)" "+3.0%  within noise"
    run -1 compare --fail-above l1d-misses=2% --json c.json --markdown c.md
    contains "$output" "+3.0%  over its limit"
    contains "$output" "Changed: 1 of 1"
    # 15% of 1,030,000, and ten roots of it.
    contains "$output" "can differ by 164.6k by chance"
    lacks "$output$(<c.md)" "within noise"
    holds '.totals[0] | .verdict == "changed" and .over_limit' c.json
}

@test "a limit on repeats goes by their means, and by how each of them ended" {
    repeats old 900 1000 1100
    repeats new 1000 1200
    run -0 "$PAPITREE" --compare old-?.json new-?.json --fail-above l1d-misses=10%
    run -1 "$PAPITREE" --compare old-?.json new-?.json --fail-above l1d-misses=9%
    jq '.exit.code = 1' new-2.json >new-3.json
    refused "different outcomes" --compare old-?.json new-?.json --fail-above l1d-misses=50%
}

@test "the gate warns of another root program, even with -q" {
    runs 'build | run' 'build | .[0].argv[0] = "/usr/bin/make" | run'
    equal "$(compare -q --fail-above l1d-misses=5% 2>&1)" ""
    runs 'build | run' 'build | .[0].argv[0] = "ninja" | run'
    run -0 compare -q --fail-above l1d-misses=5%
    equal "$output" "papitree: warning: the runs have different root programs: make, then ninja"
}

@test "the gate warns when most of the old count has vanished" {
    # Of 405,010 misses, make has 1000 and a.c 102,000.
    runs 'build | run' 'build | .[:1] | run'
    run -0 compare --fail-above l1d-misses=5%
    contains "$output" "Warning: processes that vanished had 99.8% of the old run's L1d misses"
    runs 'build | run' 'build | .[:3] | run'
    contains "$(compare -q --fail-above l1d-misses=5% 2>&1)" "vanished had 75%"
    runs 'build | run' 'build | [.[0, 3, 4, 5]] | .[2, 3].parent = 1 | run'
    lacks "$(compare --fail-above l1d-misses=5%)" Warning
}

# A baseline as the first release saved it, with no engine or model, and a run of today's defaults.
across_models() {
    runs '[process(null; ["a"]; costly(1e6; 0) | with_entries(select(.key | test("^(instr|l)"))))]
            | run | simulated' \
        "[process(null; [\"a\"]; costly(1e6; 5e6) | $1)] | run | simulated
            | .sim_engine = \"translator\" | .sim_model = \"cpu\""
}

@test "a first-release baseline gates instructions and L1d, with a warning" {
    across_models '.["l2-misses"] = 0 | .["l1d-misses"] = 11000'
    run -0 compare -q --fail-above instructions=1%,l1d-accesses=1%,l1d-misses=10%,l1d-mpki=11%
    contains "$output" "warning: the runs have different cache models: lru, then cpu"
    contains "$output" "warning: the runs have different simulator engines: valgrind, then translator"
    run -1 compare --fail-above l1d-misses=9%
    lacks "$output" l2-
}

@test "a limit that the change of model would decide exits 125 and names --sim-model=lru" {
    local name
    across_models .
    for name in l2-misses l2-accesses llc-misses llc-mpki memory-cost dtlb-misses; do
        refused --sim-model=lru -q --compare old.json new.json --fail-above "instructions=1%,$name=50%"
        refused --sim-model=lru -q --compare new.json old.json --fail-above "$name=50%"
    done
    jq '.sim_model = "lru"' new.json >lru.json
    "$PAPITREE" -q --compare old.json lru.json --fail-above l2-misses=0%
}

@test "memory cost can be gated on, and ranks the processes" {
    local tree='[process(null; ["sh"]; costly(1e6; 1e6)), process(0; ["a"]; costly(1e6; 1e6))]'
    local cpu='run | simulated | .sim_model = "cpu"'
    runs "$tree | $cpu" "$tree | .[0].own[\"l1d-misses\"] *= 9 | .[1].own[\"memory-cost\"] *= 3 | $cpu"
    run -0 compare --fail-above memory-cost=100%
    run -1 compare --fail-above COST=99%
    contains "$output" "FAILED: memory-cost went from 2.0M to 4.0M (2.0x)"
    contains "$(processes)" $'2 matched processes\nsh > a (101)'
}

@test "a region is gated on by its sum over all processes" {
    runs "$SAMPLING"' build | .[2, 4] |= region("a, b/c"; 1; counts(1e5; 1000)) | .[0] |= region("gone"; 1; counts(1; 1)) | run' \
        "$SAMPLING"' build | .[2] |= region("a, b/c"; 2; counts(2e5; 2200)) | run'
    run -0 compare --fail-above 'l1d-misses@a, b/c=10%,l1d-misses=0%'
    run -1 compare --fail-above 'l1d-misses @ a, b/c = 9%'
    contains "$output" "FAILED: l1d-misses in region a, b/c went from 2000 to 2200 (+10.0%)"
    equal "$(grep -c 'over its limit' <<<"$output")" 1
    run -125 compare -q --fail-above l1d-misses@gone=5%
    contains "$output" $'the new run has no such region\npapitree: it has a, b/c'

    made_run new.json "$SAMPLING"' build | .[2] |= (region("gone"; 1; counts(1; 1)) | .regions[0] |= partial("cut")) | run'
    refused "counted only part of it" --compare old.json new.json --fail-above l1d-misses@gone=5%
}
