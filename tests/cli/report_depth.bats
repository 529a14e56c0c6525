# What the text says of cost, source lines, data and regions.
load helpers
load made_runs
load report

# graph FILTER: a simulated run with lines and data, changed by jq. The scan has more L1d misses
# than graph-test, and a ninth of its cost.
graph() {
    # shellcheck disable=SC2016
    made_run run.json 'def at($function; $line): {$function, object: "/t/graph-test", file: "/t/graph.c", $line};
        [process(null; ["make"]; costly(1e6; 1e6)),
         (process(0; ["scan"]; costly(9e6; 9e6)) | .own["l1d-misses"] = 80000 | .own["sharing-misses"] = 30),
         (process(0; ["graph-test"]; costly(9e6; 9e7))
          | .profile = {frames: [at("visit"; 88), at("visit"; 89), at("visit"; 99), at("search"; 120)],
                        stacks: [{frames: [0, 3], samples: 6, weight: 600}, {frames: [1, 3], samples: 1, weight: 100},
                                 {frames: [2, 3], samples: 2, weight: 270}, {frames: [3], samples: 2, weight: 30}]}
          | .data = [{kind: "heap", allocation: [at("xmalloc"; 9), at("add_edge"; 31), at("main"; 200)], bytes: 50331648, blocks: 2000000,
                      samples: 7, weight: 700, line_use: 0.25, cause: {kind: "pointer-chasing", share: 0.97}},
                     {kind: "global", name: "seen", bytes: 4096, blocks: 1, samples: 2, weight: 200}])]
        | run | simulated | .sim_engine = "translator" | .sim_model = "cpu" | .sampled_event = "memory-cost"
        | .source_files = [{path: "/t/graph.c", state: "current", lines: [{number: 87, text: "\tint n = 0;\r"},
            {number: 88, text: "\tfor (e = first; e; e = e->next)"}, {number: 89, text: "\t\tn++;"},
            {number: 99, text: "\treturn n;"}, {number: 120, text: "\tvisit(root);"}]}]
        | '"$1"
}

unsampled='del(.processes[].profile, .processes[].data, .source_files, .sampled_event)'

@test "SHARE, VS PARENT, --top and the closing line go by COST, which is called an estimate" {
    graph "$unsampled"
    report >out
    equal "$(line PID <out)" "PID INSTR L1d HIT L2 HIT LLC HIT COST SHARE VS PARENT COMMAND"
    # 10 cycles for each instruction, where make has 1
    equal "$(line '^ +102' <out)" "102 9.0M 90.0% 50.0% 80.0% 90.0M 90.0% 10.0x └─ graph-test"
    contains "$(<out)" "Most memory cost: graph-test (102), 90% of all"
    contains "$(<out)" "COST is an estimate"
    contains "$(<out)" "--stacks (functions), --annotate (lines) or --data"
    equal "$(report --top 1 | pids) $(report --top 1 --sort cost | pids) $(report --top 1 --sort l1d-misses | pids)" "102 102 101"
}

@test "the cpu model's other events get a column when they are sorted by or picked" {
    graph "$unsampled"
    contains "$(report --sort sharing-misses | line PID)" "COST SHARING SHARE"
    contains "$(report --sort dtlb-miss-rate | line PID)" "dTLB MISS"
    graph "$unsampled"' | del(.events[] | select(.name == "memory-cost"))'
    contains "$(report | line PID)" "L1d MISS SHARE PREFETCHED SHARING"
    contains "$(report)" "Most L1d misses: scan (101), 80% of all"
    lacks "$(report)" COST
}

@test "only a run under Valgrind says what Valgrind changes" {
    graph .
    lacks "$(report)" Valgrind
    graph '.sim_engine = "valgrind"'
    equal "$(report | grep -c 'Valgrind threads take turns, long double')" 1
}

@test "a function's leading lines stand under it, with their shares and the source around them" {
    graph .
    equal "$(report | grep -A6 'visit (graph.c:88)' | cut -c 11-)" " 97.0%   9  visit (graph.c:88) from search
                  87 | int n = 0;
           60.0%  88 | for (e = first; e; e = e->next)
           10.0%  89 |     n++;
                     :
           27.0%  99 | return n;
  3.0%   2  search (graph.c:120)"
    contains "$(report --by-program | line ' 88 ')" "60.0% 88 | for"
}

@test "a library's inlined code is shown by the user's lines that led to it" {
    graph '.processes[2].profile |= (.frames += [{function: "std::get", file: "/usr/include/c++/tuple", line: 5}]
        | .stacks[0, 2].frames |= [4] + .)'
    report >out
    equal "$(line std::get <out)" "87.0% 8 std::get via visit (graph.c:88)"
    # Line 89 is visit's own, and visit doesn't repeat the lines.
    equal "$(grep -o '[0-9.]*%  [0-9]* |' out | xargs)" "60.0% 88 | 10.0% 89 | 27.0% 99 |"
}

@test "a source file that is missing, newer or not saved is owned up to" {
    graph '.source_files[0].state = "newer"'
    contains "$(report)" "/t/graph.c is newer than the program"
    graph '.source_files[0] |= (.state = "missing" | .lines = [])'
    contains "$(report)" "/t/graph.c is missing"
    equal "$(report | line ' 88 ')" "60.0% 88 |"
    graph 'del(.source_files)'
    contains "$(report --annotate)" "holds no source text"
    lacks "$(report)" " 88 |"
    graph 'del(.source_files, .processes[2].profile.frames[].file)'
    contains "$(report --annotate)" "build it with -g"
    graph 'del(.source_files, .processes[2].profile.frames[].file) | .notices = ["cannot read the debug information of /t/graph-test: zstd"]'
    lacks "$(report --annotate)" "build it with -g"
}

@test "data has its share, size, allocation and use, and a cause only where one is clear" {
    graph .
    equal "$(report | grep -A4 Data: | tr -s ' ' | head -n 4)" " Data:
 70.0% 48.0 MiB in 2.0M blocks from xmalloc (graph.c:9) from add_edge (graph.c:31), 25% of each line used
 pointer chasing: 97% of this cost is misses that wait for the one before
 20.0% 4096 bytes in the global seen"
    contains "$(report --by-program)" "70.0%  graph-test (102): 48.0 MiB"
    graph 'del(.processes[].data) | .source = "perf" | del(.geometry, .sim_engine, .sim_model)'
    contains "$(report --data)" "--data needs the simulator"
}

@test "blocks from one function are named by as many callers as tell them apart" {
    graph '.processes[2].data |= [.[0], (.[0] | .allocation[2].line = 201)]'
    equal "$(report | grep -o 'add_edge[^,]*')" $'add_edge (graph.c:31) from main (graph.c:200)\nadd_edge (graph.c:31) from main (graph.c:201)'
}

@test "each cause is named with its evidence" {
    local cause said
    while IFS='#' read -r cause said; do
        graph ".processes[2].data[1].cause = ($cause | .share = 0.8)"
        contains "$(report | grep -A1 'global seen')" "$said"
    done <<'END'
{kind: "scattered"}#scattered look-ups: 80%
{kind: "wide-stride", stride_bytes: 4096}#accesses 4096 bytes apart
{kind: "sparse-lines"}#few bytes used of each line: 80%
{kind: "set-conflicts"}#set conflicts: 80%
{kind: "tlb-misses"}#TLB misses: 80%
{kind: "false-sharing", writers: [at("put"; 3), at("get"; 5)]}#in put (graph.c:3) and get (graph.c:5)
{kind: "false-sharing", writers: [at("put"; 3), at("put"; 3)]}#one line, both in put (graph.c:3)
END
}

@test "lines, data, regions and titles stay text, and within the terminal" {
    need_program script
    # shellcheck disable=SC2016
    graph '("\u001b[2J\u202e" + " long" * 40) as $bad
        | (.source_files[0].lines[].text, .processes[2].data[1].name) += $bad
        | .processes[2] |= (.title = $bad | .regions = [{name: $bad, calls: 1, own}])'
    for view in --all-rows --by-program --critical-path; do
        NO_COLOR=1 on_terminal 80 --load run.json $view >out
        between 0 "$(widest <out)" 80
        contains "$(<out)" '\x1b[2J\u202e'
        run ! grep -qP '[\x00-\x09\x0b-\x1f\x{202e}]' out
    done
}

regions='build | .[2, 4].regions = [{name: "solve", calls: 2, own: counts(8000; 4000)},
    {name: "solve/step", calls: 1, own: counts(1000; 100)}] | run'

@test "regions have rows under their process or program, which the total leaves out" {
    made_run run.json "$regions"
    report >out
    # It misses 50% of the time, and cc1 a.c 10%. The run has 405,010 misses.
    equal "$(grep -A1 '^ *102' out | line region)" "8000 4000 1.0% 50.0% 5.0x │ › region solve, 2 calls"
    contains "$(line total <out)" " 405.0k "
    equal "$(report --by-program | line 'step')" "2000 200 <0.1% 90.0% › region solve/step, 2 calls"
}

@test "between repeats, regions correspond by name" {
    made_run 1.json "$regions"
    made_run 2.json "$regions"' | .processes[2].regions |= (reverse | .[1].own["l1d-misses"] = 2000)'
    "$PAPITREE" --load 1.json 2.json | line 'solve,' >out
    contains "$(<out)" "8000 3000 "
    contains "$(<out)" "solve, 2 calls"
}

@test "the CSV has a row for each region, and the first release's columns in their places" {
    graph '.processes[1] |= (.title = "=t" | .cwd = "/w" | .regions = [{name: "r", calls: 3, own: costly(1000; 5000)}])'
    report -q --csv - | tr -d '\r' >out
    equal "$(head -n 1 out | cut -d, -f 19,20,30-)" \
        "llc-misses,l1d-hit,rank,title,cwd,region,calls,memory-cost,prefetched-lines,sharing-misses,dtlb-accesses,dtlb-misses,dtlb-miss-rate,dtlb-mpki,cost-pki"
    equal "$(sed -n 3,4p out | cut -d, -f 1,9,13,31-35)" $'1,0,9000000,\'=t,/w,,,9000000\n1,,1000,\'=t,/w,r,3,5000'
}
