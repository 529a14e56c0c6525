# --compare and --fail-above.
load helpers
load made_runs
load report

# runs OLD-FILTER NEW-FILTER
runs() {
    made_run old.json "$1"
    made_run new.json "$2"
}

compare() {
    "$PAPITREE" --compare old.json new.json "$@"
}

# What follows the totals, with its spaces squeezed.
processes() {
    compare "$@" | sed -n '/^\(Changed\|No change\)/,$p' | tr -s ' \n'
}

# alone EVENT OLD NEW [FILTER]: runs of one process with one count
alone() {
    runs "[process(null; [\"a\"]; {\"$1\": $2})] | ${4:-run}" "[process(null; [\"a\"]; {\"$1\": $3})] | ${4:-run}"
}

@test "two simulated runs of one parallel build show no change" {
    need_sim
    [[ -d /usr/share/doc/zlib1g-dev/examples ]] || skip "zlib's examples are not installed"
    local name
    for name in old new; do
        "$PAPITREE" -q --source=sim --json $name.json -- \
            make -s -j3 -f "$ROOT/tests/workloads/zlib-examples.mk" CFLAGS=-w zpipe.o fitblk.o minigzip.o
        rm ./*.o
    done
    equal "$(processes)" "No change beyond noise in 10 matched processes."
    compare --fail-above l1d-misses=1%,instructions=1%
}

@test "column order for row order in one program of a pipeline shows in exactly that row" {
    need_sim
    local name
    ln -s "$WORKLOADS/matrix_order" .
    echo r >old.order
    echo c >new.order
    for name in old new; do
        cp $name.order order
        "$PAPITREE" -q --source=sim --sim-cache L1=32K:8,L2=1M:8,LLC=32M:16 --json $name.json -- \
            sh -c 'cat order | ./matrix_order | wc -c' >/dev/null
    done
    run -0 processes
    equal "${lines[0]}" "Changed: 1 of 4 matched processes"
    contains "${lines[1]}" "sh > matrix_order ("
    [[ $output =~ l1d-misses\ 6[5-9]\.[0-9]k\ 1\.[01]M\ 1[56]\.[0-9]x ]]
    lacks "$output" instructions
    run -1 compare --fail-above l1d-misses=5%
    run -0 compare --fail-above instructions=5%
}

@test "a changed process is found among new pids and a new order, with each figure that moved" {
    runs 'build | run' 'build | .[2].own["l1d-misses"] = 50000 | [.[0, 3, 1, 5, 2, 4]]
        | .[3].parent = 1 | .[4].parent = 2 | .[5].parent = 1 | run'
    equal "$(processes)" "Changed: 1 of 6 matched processes
make > cc > cc1 a.c (104)
 l1d-misses 100.0k 50.0k -50.0%
 l1d-hit 90.0% 95.0% +5.00 pt"
}

@test "what appeared, vanished or ended otherwise is listed" {
    runs 'build | run' 'build | .[2].exit = {signal: 11} | .[5] = process(0; ["ld"]; counts(9000; 70)) | run'
    equal "$(processes)" "Changed: 1 of 5 matched processes
make > cc > cc1 a.c (102)
 exit 0, then killed by SIGSEGV
Appeared: 1 process, by L1d misses
 70 make > ld (105)
Vanished: 1 process, by L1d misses
 10 make > cc > as -o b.o (105)"
}

@test "long lists keep the largest, and --all-rows the rest" {
    # shellcheck disable=SC2016
    runs 'build | run' 'build + [range(30) as $i | process(0; ["new\($i)"]; counts(100; $i))] | run'
    run -0 processes
    equal "${lines[2]}" " 29 make > new29 (135)"
    equal "${lines[22]}" "And 10 more; --all-rows shows them."
    contains "$(processes --all-rows)" "new0 (106)"
}

@test "noise is what the manual allows for each kind of count" {
    local event old noise change filter
    # At N = 1,000,000, 10 roots are 10,000; at N = 400 they are 200.
    while read -r event old noise change filter; do
        alone "$event" "$old" "$noise" "$filter"
        contains "$(compare)" "within noise"
        contains "$(processes)" "No change"
        alone "$event" "$old" "$change" "$filter"
        contains "$(processes)" "Changed: 1"
    done <<'END'
instructions 1000000 970001 969999 run
l1d-misses 1000000 970001 969999 run | simulated
l1d-misses 1000000 840001 839999 run
l1d-misses 1000000 590001 589999 map(estimated(0.5)) | run
page-faults 400 141 139 run
task-clock 100000000 55000001 54999999 run
END
}

@test "a process that one run or both did not count is not called unchanged" {
    runs 'build | run' 'build | .[2] |= not_counted("no") | run'
    contains "$(processes)" $'cc1 a.c (102)\n l1d-accesses 1.0M - unknown'
    runs 'build | .[2] |= not_counted("no") | run' 'build | .[2] |= not_counted("no") | run'
    contains "$(compare)" $'No figures to compare for 1 process.\nNo change beyond noise in 5 matched'
}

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
    for limit in '' ',' l1d-misses l1d-misses=5 =5% l1d-misses=% l1d-misses=-1% l1d-misses=nan% l1d-misses=0x10%; do
        run -125 compare --fail-above "$limit"
        contains "$output" "--fail-above"
    done
}

@test "a comparison on a terminal is coloured, and fits it" {
    need_program script
    runs 'build | run' 'build | .[2].own["l1d-misses"] = 5e5 | run | .command += ["word " * 30] | .cpu = "other " * 30'
    contains "$(on_terminal 80 --compare old.json new.json)" $'\e[31m5.0x'
    between 0 "$(NO_COLOR=1 on_terminal 80 --compare old.json new.json | widest)" 80
}

@test "a rank is the same rank on another host" {
    local name
    for name in old new; do
        made_run 0.json "build | run | .rank = 0 | .host = \"$name-a\""
        made_run 1.json "build | run | .rank = 1 | .host = \"$name-b\""
        "$PAPITREE" -q --load 0.json 1.json --json $name.json
    done
    equal "$(processes)" "No change beyond noise in 12 matched processes."

    made_run 2.json 'build | run | .rank = 2'
    "$PAPITREE" -q --load 0.json 1.json 2.json --json new.json
    contains "$(processes)" "Appeared: 6 processes"
}

@test "-o writes the comparison, but never over one of its runs" {
    runs 'build | run' 'build | .[4].argv = ["\u001b[2J"] | run'
    run -0 compare -o 'text-%h'
    equal "$output" ""
    mv "text-$(uname -n)" text
    contains "$(<text)" Appeared
    lacks "$(<text)" $'\e'
    run -125 compare -o ./new.json
    holds '.format == 1' new.json
    run -125 "$PAPITREE" --compare old.json missing.json
    contains "$output" missing.json
}
