load helpers
load made_runs
load report

@test "a row has its own counts, its rates, its share and its miss rate over its parent's" {
    edited .
    report >out
    equal "$(head -n 2 out)" $'make -j4: exit 2, 1.46 s, 7 processes\nCounted by perf, user mode (Intel retired loads)'
    equal "$(line PID <out)" "PID CPU INSTR L1d HIT L2 HIT LLC HIT L1d MISS SHARE VS PARENT COMMAND"
    equal "$(line 41200 <out)" "41200 8 ms 10.0M 99.0% 75.0% 90.0% 40.0k 0.4% make -j4 [exit 2]"
    equal "$(line 41201 <out)" "41201 2 ms 2.0M 98.0% 50.0% 50.0% 20.0k 0.2% 2.0x ├─ cc -O2 -c gun.c"
    equal "$(line 41202 <out)" "41202 700 ms 1.0G 98.0% 75.0% 95.0% 8.0M 80.0% 1.0x │ ├─ cc1 gun.c …"
    contains "$(<out)" "Most L1d misses: cc1 gun.c (41202), 80% of all"
}

@test "zero, not counted and estimated look different, and each is explained" {
    edited .
    report >out
    equal "$(line 41206 <out)" "41206 1 ms 100 100.0% 0.0% n/a 0 0.0% 0.0x └─ true"
    equal "$(line 41205 <out)" "41205 - - - - - - ├─ server [running, released]"
    contains "$(line 41203 <out)" "90.6% 90.0% ~50.0%"
    contains "$(<out)" "- Not counted in 1 process: too many open files"
    contains "$(<out)" "(l2-misses, llc-accesses, llc-misses): the counters were taken"
    contains "$(line '^~' <out)" "50.0% of the time"
}

@test "a share, and a miss rate over the parent's, have the sign of what they come from" {
    made_run run.json 'build | .[1] |= estimated(0.5) | .[4] |= partial("cut") | .[5].own["l1d-misses"] = 20 | run'
    report >out
    contains "$(line '^ +101' <out)" " ~0.5% ~98.0% ~2.0x "
    contains "$(line '^ +102' <out)" " 24.7% 90.0% ~5.0x "
    contains "$(line '^ +104' <out)" " *74.1% *70.0% *15.0x "
    contains "$(line '^ +105' <out)" " !100x "
}

@test "the total's rate leaves out a row that has only one half" {
    edited .
    # L2: 2,114,010 misses in 9,000,010 accesses. With the million of 41204 it would be 78.9%.
    equal "$(report | line total)" "total *981 ms *1.0G *97.6% *76.5% *92.8% *10.0M"
}

@test "a rate outside 0 to 100% is flagged, not clamped" {
    edited '.processes[1].own["l2-misses"] = 30000'
    contains "$(report | line 41201)" "98.0% !-50.0% 50.0%"
    contains "$(report)" "! Outside 0 to 100%"
}

@test "simulated figures say so" {
    edited '.source = "sim" | .geometry = "L1=32K:8" | .processes[].cpu_ns = null'
    equal "$(report | sed -n 2p)" "Simulated, not measured: user mode, caches L1=32K:8"
    lacks "$(report | line PID)" CPU
}

@test "advice stays in the saved run, and out of the report" {
    edited '.notices = ["no counters", "use bare metal"] | .advice = .notices[1:]'
    equal "$(report --json again.json | grep '^Note')" "Note: no counters"
    equal "$(field '[.notices, .advice]' again.json)" '[["no counters","use bare metal"],["use bare metal"]]'
}

@test "derived columns appear with their events, whatever those are called" {
    edited '.processes |= [.[0] | .execs = [] | .threads = []
              | .own = {PAPI_TOT_INS: 3000, cycles: 2000, branches: 1000, "branch-misses": 30}]
            | .totals = .processes[0].own | del(.status)
            | .events = [{name: "PAPI_TOT_INS", role: "instructions"}, {name: "cycles"},
                         {name: "branches"}, {name: "branch-misses"}]'
    equal "$(report | line PID)" "PID CPU PAPI_TOT_INS CYCLES branches branch-misses SHARE IPC BR MISS BR MPKI COMMAND"
    equal "$(report | line 41200)" "41200 8 ms 3000 2000 1000 30 100.0% 1.50 3.0% 10.00 make -j4 [exit 2]"
}

@test "with no counters the tree has time and memory" {
    "$PAPITREE" --source=none -o out -- sh -c '/bin/true; exit 0'
    equal "$(line PID <out)" "PID CPU SHARE ELAPSED MEMORY COMMAND"
    contains "$(<out)" "No counters"
    contains "$(<out)" "└─ true"
}

@test "no line is wider than the terminal, and a narrow one gets fewer columns" {
    need_program script
    edited '.notices += ["word " * 60] | .processes[1].argv += ["長い名前" * 40]'
    for width in 80 120 200; do
        NO_COLOR=1 on_terminal $width --load run.json >"wide-$width"
        between 0 "$(widest <"wide-$width")" $width
        contains "$(line PID <"wide-$width")" "L1d HIT L2 HIT LLC HIT L1d MISS"
        contains "$(<"wide-$width")" "cc1 gun.c"
    done
    lacks "$(line PID <wide-80)" INSTR
    contains "$(line PID <wide-120)" "VS PARENT COMMAND"
    contains "$(line PID <wide-200)" "L1d MPKI"
}

@test "a column that was asked for and has no room is named" {
    need_program script
    generate 2 0
    jq '[range(9) | "a-long-event-name-\(.)"] as $names | ($names | map({(.): 1}) | add) as $own
        | .events = ($names | map({name: .})) | .processes[].own = $own | .totals = ($own | map_values(2))' \
        run.json >wide.json
    contains "$(on_terminal 80 --load wide.json)" "No room for a-long-event-name-"
}

@test "colour is for terminals without NO_COLOR, and branches are ASCII outside UTF-8" {
    need_program script
    edited '.processes[1].argv += ["é"]'
    contains "$(on_terminal 100 --load run.json)" $'\e[1m'
    lacks "$(NO_COLOR=1 on_terminal 100 --load run.json)" $'\e'
    lacks "$(report)" $'\e'
    LC_ALL=C report >out
    contains "$(<out)" '|  `- as -o gun.o'
    equal "$(LC_ALL=C tr -d ' -~\n' <out)" ""
}

@test "no text in a saved run reaches the terminal as a control character" {
    jq '"\u001b[2J\r\n\u009b\u202e" as $bad
        | (.command[], .recipe, .domain, .source, .sampled_event, .notices[],
           (.. | objects | .argv // empty | .[] | strings), (.. | objects | .reason, .function, .file | strings)) += $bad' \
        "$FIXTURE" >run.json
    for view in --full-args --execs --by-program; do
        report $view >out
        contains "$(<out)" '\x1b[2J\r\n\u009b\u202e'
        run ! grep -qP '[\x00-\x09\x0b-\x1f\x{80}-\x{9f}\x{202e}]' out
    done
}

@test "odd and huge arguments keep to one row and survive the JSON" {
    "$PAPITREE" --source=none -o out --json run.json -- "$BASH" -c : $'two\nlines' $'\xff\xfe' ''
    equal "$(field '.processes[0].argv[3:]')" '["two\nlines",{"hex":"fffe"},""]'
    contains "$(line '^ *[0-9]' <out)" "'two\\nlines' \\xff\\xfe ''"

    "$PAPITREE" --source=none -o out --json run.json -- "$HAZARDS" argv-big
    between 0 "$(widest <out)" 200
    contains "$(<out)" "[args cut]"
}

@test "stacks stand under their rows, and the sampled event is named" {
    edited .
    contains "$(report | grep -A3 '^ 41202')" "parse"
    contains "$(report | grep -A1 '^ 41204')" "verify"
    contains "$(report)" "samples of l1d-misses"
}

@test "a process's functions are listed if it has 1% of the events, however few its samples" {
    # shellcheck disable=SC2016
    made_run run.json 'def sampled($name; $samples; $weight):
            .profile = {frames: [{function: $name}], stacks: [{frames: [0], $samples, $weight}]};
        build | .[1] |= sampled("dense"; 900; 9) | .[2] |= sampled("sparse"; 2; 991) | run'
    contains "$(report)" sparse
    lacks "$(report)" dense
}

@test "samples that were lost, or never taken, are owned up to" {
    local profile said
    while IFS='#' read -r profile said; do
        made_run run.json "build | .[1].profile = $profile | run | .sampled_event = \"cycles\""
        contains "$(report)" "$said"
    done <<'END'
null#No call stacks: there were too few cycles for a sample.
{lost_samples: 4}#All 4 samples were lost
{lost_samples: 4, frames: [{function: "f"}], stacks: [{frames: [0], samples: 6}]}#4 of 10 samples were lost
END
}

@test "an interval has a line for its total and for each active process" {
    "$PAPITREE" --load "$FIXTURE" >out
    equal "$(line '0.900 s +total' <out)" "0.900 s total 1.0G 97.8% 76.5% 92.8% 9.0M"
    equal "$(line '1.460 s +41200' <out)" "1.460 s 41200 10.0M 99.0% 75.0% 90.0% 40.0k make -j4"
    equal "$(grep -c '^ *0.900 s' out)" 4
}

@test "an interval's rate leaves out a process that has only one half, in every format" {
    made_run run.json 'build | run | .intervals = [interval(1000; counts(8000; 1000))
        | .status["l1d-misses"] = {state: "partial", reason: "lost"}
        | .processes = [{id: 0, own: counts(4000; 1000)},
                        {id: 1, own: counts(4000; null), status: {"l1d-misses": {state: "not-counted"}}}]]'
    report --trace trace --html html >out
    contains "$(line 's +total' <out)" "*75.0%"
    holds '[.traceEvents[] | select(.name == "l1d-hit (partial)").args.value] == [0.75, 0.75]' trace
    contains "$(grep '^{"end"' html)" '"*75.0%"'
}

@test "an interval calls a process by the command that it had then" {
    jq '.processes[1].execs[1].start_ns = 950e6' "$FIXTURE" >run.json
    contains "$(report | line '0.900 s +41201')" "sh -c 'cc -O2 -c gun.c'"

    made_run run.json 'build | .[0, 1] |= (.flags = ["attached"] | .joined_argv = ["was", .argv[0]] | .execs = [{argv: ["later"], start_ns: 2e8, own}])
        | run | .intervals = [interval(100; counts(2; 2)) | .processes = [{id: (0, 1), own: counts(1; 1)}]]'
    equal "$(report | line 's +100')" "0.100 s 100 1 1 0.0% was make"
    equal "$(report | line 's +101')" "0.100 s 101 1 1 0.0% was cc"
}

@test "counts by CPU get a table of their own, with or without processes" {
    local cpus='.events = [{name: "instructions"}, {name: "cycles"}] | del(.status)
        | .totals = {instructions: 4000, cycles: 4000}
        | .cpus = [{cpu: 0, totals: {instructions: 1000, cycles: 2000}}, {cpu: 3, totals: {instructions: 3000, cycles: 2000}}]'
    edited "$cpus"' | .scope = "system" | .processes = []'
    equal "$(report | tail -n +4 | head -n 4 | tr -s ' ')" " CPU INSTR SHARE CYCLES IPC
 0 1000 25.0% 2000 0.50
 3 3000 75.0% 2000 1.50
 total 4000 4000 1.00"
    equal "$(report -q --csv - | cut -d, -f1-4)" $'cpu,instructions,cycles,ipc\n0,1000,2000,0.500000\n3,3000,2000,1.500000'
    refused "a count of all CPUs has none" --load run.json --by-program

    edited "$cpus"' | .scope = "tree-by-cpu"
        | .processes[] |= (.own = {instructions: null, cycles: null} | del(.status, .execs, .threads))'
    equal "$(report | line 41201)" "41201 2 ms 0.2% 890 ms 2.0 MiB ├─ cc -O2 -c gun.c"
    equal "$(report | line '^ +3 ')" "3 3000 75.0% 2000 1.50"
}
