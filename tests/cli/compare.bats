# --compare: totals, processes, noise and repeats.
load helpers
load made_runs
load report
load compare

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

@test "under the cpu model, the misses of whichever process read a library first are no change" {
    local tree='[process(null; ["make"]; costly(1e6; 1e6)), process(0; ["cc"]; costly(1e6; 1e6))]'
    local cpu='run | simulated | .sim_model = "cpu"' cold='.[1].own["llc-misses"] += 4000'
    runs "$tree | $cpu" "$tree | $cold | .[1].own[\"memory-cost\"] += 1e6 | $cpu"
    contains "$(processes)" "No change"
    runs "$tree | $cpu" "$tree | $cold | .[1].own[\"memory-cost\"] += 11e5 | $cpu"
    equal "$(processes | tail -n +3)" " memory-cost 1.0M 2.1M 2.1x"
    runs "$tree | run | simulated" "$tree | $cold | run | simulated"
    contains "$(processes)" "llc-misses 1000 5000"
}

@test "a process that one run or both did not count is not called unchanged" {
    runs 'build | run' 'build | .[2] |= not_counted("no") | run'
    contains "$(processes)" $'cc1 a.c (102)\n l1d-accesses 1.0M - unknown'
    runs 'build | .[2] |= not_counted("no") | run' 'build | .[2] |= not_counted("no") | run'
    contains "$(compare)" $'No figures to compare for 1 process.\nNo change beyond noise in 5 matched'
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

@test "the same jobs in another folder and order are matched by their paths and folders" {
    need_perf_events
    local script side job
    # shellcheck disable=SC2016
    for script in 'for j; do dd if="$PWD/$j/in" of=/dev/null bs=16M status=none; done' \
        'for j; do (cd "$j"; dd if=in of=/dev/null bs=16M status=none); done'; do
        for side in old new; do
            for job in small:1M mid:4M large:16M; do
                mkdir -p "$side/${job%:*}"
                truncate -s "${job#*:}" "$side/${job%:*}/in"
            done
        done
        (cd old && "$PAPITREE" -q -e page-faults --json ../old.json sh -c "$script" sh small mid large)
        (cd new && "$PAPITREE" -q -e page-faults --json ../new.json sh -c "$script" sh large small mid)
        compare -q --json c.json
        holds '.processes | .matched == 4 and .matched_by_order == 0' c.json
        holds '[.processes.changed[].figures[] | select(.name == "page-faults")] == []' c.json
    done
}

@test "a pair that only their order matched is marked, and titles settle it" {
    local server='[process(null; ["pg"]; counts(9; 9)), process(0; ["pg"]; counts(1e6; 1e3)),
        process(0; ["pg"]; counts(1e6; 1e5))]'
    runs "$server | run" "$server | [.[0, 2, 1]] | run"
    contains "$(compare)" "2 processes were matched only by order"
    contains "$(processes)" $'pg > pg (101)\n matched only by order\n l1d-misses 1000 100.0k'
    server+=' | .[1].title = "pg: walwriter" | .[2].title = "pg: checkpointer"'
    runs "$server | run" "$server | [.[0, 2, 1]] | .[1].own[] *= 2 | run"
    lacks "$(compare)" order
    contains "$(processes)" $'Changed: 1 of 3 matched processes\npg > pg: checkpointer (101)'
}

@test "the spread of repeats is the noise" {
    # With a deviation of 10,000 in three runs a side: 4.604 * 10,000 * sqrt(2/3) = 37,591.
    repeats old 990000 1000000 1010000
    repeats new 1027000 1037000 1047000
    run -0 "$PAPITREE" --compare old-?.json new-?.json
    contains "$output" "Old: a: mean of 3 runs"
    contains "$output" "+3.7%  within noise"
    repeats new 1028000 1038000 1048000
    run -0 "$PAPITREE" --compare old-?.json new-?.json
    contains "$output" "Changed: 1 of 1"

    # Two single runs that were 25% apart would be a change.
    repeats old 700000 1000000 1300000
    repeats new 950000 1250000 1550000
    contains "$("$PAPITREE" --compare old-?.json new-?.json)" "+25.0%  within noise"
}

@test "repeats that agree exactly still allow a tenth of the usual noise" {
    repeats old 1000000 1000000
    repeats new 984001 984001
    contains "$("$PAPITREE" --compare old-?.json new-?.json)" "within noise"
    repeats new 983999 983999
    lacks "$("$PAPITREE" --compare old-?.json new-?.json)" "within noise"
}

@test "a set of repeats is a list, a pattern or a folder, and nothing else is guessed" {
    repeats old 10 20 30
    repeats new 40 60
    mkdir 'a[1]' empty
    cp old-?.json 'a[1]'
    local old
    for old in 'old-*.json' old-%n.json 'a[1]'; do
        "$PAPITREE" -q --compare "$old" new-%n.json --json c.json
        equal "$(field '[.old.runs, .new.runs, .totals[0].old, .totals[0].new]' c.json)" '[3,2,20,50]'
    done
    "$PAPITREE" -q --compare - new-?.json --json c.json <old-1.json
    equal "$(field '[.old.runs, .new.runs]' c.json)" '[1,2]'

    refused "can't tell which of these 3 files" --compare old-?.json
    refused "can't tell which of these 3 files" --compare old-1.json new-1.json old-2.json
    refused "no file matches older-%n.json" --compare older-%n.json new-1.json
    refused "the folder empty has no .json files" --compare empty new-1.json
    refused "one of the runs being loaded" --compare old-%n.json new-%n.json --json new-2.json
    made_run new-3.json 'build | run'
    refused "cannot combine new-2.json and new-3.json" --compare old-%n.json new-%n.json
}
