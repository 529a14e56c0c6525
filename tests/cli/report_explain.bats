# The tables of --breakdown, --working-set and --contention, and the counted window.
# shellcheck disable=SC2016
load helpers
load made_runs
load report

# pack spends 2G cycles: 30% on work, 8% on misses, 55% on branches, 2% on code and 5% in the kernel.
# Its parent spends 500M, all on work.
broken_down() {
    made_run run.json '
        def spent($instructions; $work; $misses; $branches; $code; $kernel):
            costly($instructions; $misses) + {"miss-cost": $misses,
                "estimated-cycles": ($work + $misses + $branches + $code + $kernel), "work-cost": $work,
                "branch-cost": $branches, "code-cost": $code, "kernel-cost": $kernel, branches: 1e6,
                "branch-misses": 5e4, "l1i-accesses": 1e6, "l1i-misses": 2e4, "system-calls": 9};
        spent(1e9; 1e8; 0; 3e8; 0; 1e8) as $part
        | [process(null; ["sh"]; spent(1e9; 5e8; 0; 0; 0; 0)),
           process(0; ["pack"]; spent(22e8; 6e8; 16e7; 11e8; 4e7; 1e8))
           + {regions: [{name: "sort", calls: 1, own: $part}],
              threads: [{tid: 101, own: $part}, {tid: 102, own: $part}]}]
        | run | simulated | .breakdown = true | '"${1:-.}"
}

@test "the breakdown has the shares of each process, thread, region and program" {
    broken_down
    report --threads >out
    equal "$(line PID <out)" \
        "PID INSTR CYCLES SHARE EST IPC WORK MISSES BRANCHES CODE KERNEL L1i HIT BR MISS COMMAND"
    equal "$(line pack <out)" "101 2.2G 2.0G 80.0% 1.10 30.0% 8.0% 55.0% 2.0% 5.0% 98.0% 5.0% └─ pack"
    contains "$(line '^ +102' <out)" "500.0M 20.0% 2.00 20.0% 0.0% 60.0% 0.0% 20.0%"
    contains "$(line region <out)" "500.0M 20.0% 2.00 20.0% 0.0% 60.0% 0.0% 20.0%"
    contains "$(line total <out)" "2.5G 1.28 44.0% 6.4% 44.0% 1.6% 4.0%"
    contains "$(report --by-program | line pack)" "1.10 30.0% 8.0% 55.0% 2.0% 5.0%"
    contains "$(<out)" "Most estimated cycles: pack (101), 80% of all"
    contains "$(<out)" "CYCLES, IPC and the shares are estimates"
    equal "$(report --breakdown)" "$(report)"
}

@test "the breakdown ends by naming its largest part" {
    broken_down '.processes |= [.[1] | .id = 0 | .parent = null] | .totals = .processes[0].own'
    contains "$(report)" "an estimated 55%, goes to mispredicted branches."
    contains "$(report -q --markdown -)" "goes to mispredicted branches."
}

@test "the breakdown keeps its shares on a narrow terminal, and gains the column that it is sorted by" {
    broken_down
    NO_COLOR=1 on_terminal 80 --load run.json >out
    contains "$(line PID <out)" "IPC WORK MISSES BRANCHES CODE KERNEL"
    (($(widest <out) <= 80))
    contains "$(report --sort llc-hit | line PID)" "LLC HIT"
    equal "$(report --top 1 --sort work | pids) $(report --top 1 --sort kernel | pids)" "100 101"
}

@test "an event of the breakdown that -e asked for stands beside the hit rates" {
    made_run run.json '[process(null; ["a"]; costly(1e6; 1e6) + {"miss-cost": 1e5, "estimated-cycles": 5e5})]
        | run | simulated'
    equal "$(report | line PID)" "PID INSTR L1d HIT L2 HIT LLC HIT EST IPC MISS COST CYCLES SHARE COMMAND"
}

@test "the breakdown's CSV columns come after the older ones" {
    broken_down
    report -q --csv out.csv
    contains "$(head -n 1 out.csv)" ",cost-pki,miss-cost,miss-cost-pki,estimated-cycles,estimated-ipc,"
    contains "$(head -n 1 out.csv)" $',work-share,miss-share,branch-share,code-share,kernel-share\r'
    contains "$(grep -m1 pack out.csv)" $',0.300000,0.080000,0.550000,0.020000,0.050000\r'
}

@test "--breakdown refuses a saved run without cycles" {
    made_run run.json 'build | run'
    refused "holds no cycles" --load run.json --breakdown
}

# Two children need 11 and 2 MiB. Beside the second, the first misses the LLC 4,000 times in 5,000
# instead of 1,000, at 2.4 times the cost.
crowded() {
    made_run run.json '
        def needs($mib): .working_set = {bytes: ($mib * 1048576), curve: [{bytes: 65536, misses: 1000}]};
        def beside($misses; $cost): .beside_others = {"l2-misses": 5000, "llc-misses": $misses, "miss-cost": $cost};
        (costly(1e6; 2e6) + {"miss-cost": 1e6}) as $own
        | [(process(null; ["make"]; $own) | needs(1) | beside(1000; 1e6)),
           (process(0; ["cc1", "a.c"]; $own) | needs(11) | beside(4000; 24e5)),
           (process(0; ["cc1", "b.c"]; $own) | needs(2) | beside(1000; 1e6))]
        | run | simulated | '"${1:-.}"
}

@test "contention has its columns, and several processes have the largest working set" {
    crowded
    report >out
    equal "$(line PID <out)" "PID WORKING SET L2 HIT LLC HIT BESIDE OTHERS MISS COST SHARE COST BESIDE COMMAND"
    equal "$(line '^ +101' <out)" "101 11.0 MiB 50.0% 80.0% 20.0% 1.0M 33.3% 2.4x ├─ cc1 a.c"
    equal "$(report --by-program | line cc1)" "2 11.0 MiB 50.0% 80.0% 50.0% 2.0M 66.7% 1.7x cc1"
    for key in working-set beside-others cost-beside; do
        equal "$(report --top 1 --sort "$key" | sed "/total/q" | pids)" 101
    done
    report -q --csv out.csv
    contains "$(head -n 1 out.csv)" $',working-set,beside-others,cost-beside\r'
    contains "$(grep a.c out.csv)" $',11264,0.200000,2.400000\r'
}

@test "a working set alone is one more column" {
    crowded 'del(.processes[].beside_others)'
    equal "$(report | line PID)" "PID WORKING SET INSTR L1d HIT L2 HIT LLC HIT MISS COST SHARE VS PARENT COMMAND"
}

@test "curves, functions and windows survive saving and the merging of ranks" {
    crowded '.windows = [{start_ns: 1, end_ns: 2}] | .processes[1] |= . + {pinned_cpu: 3, turns: 9,
        functions: [{function: "main", object: null, file: null, line: 0, calls: 1, own, total: .own},
                    {function: "f", object: "cc1", file: null, line: 0, calls: 7, own, total: .own,
                     callers: [{function: 0, calls: 7, own, total: .own}]}]}'
    jq '.rank = 0' run.json >0.json
    jq '.rank = 1' run.json >1.json
    "$PAPITREE" -q --load 0.json 1.json --json merged.json
    local parts='[.windows, (.processes[] | select(.functions)
        | [.functions, .working_set.bytes, .working_set.curve[0].misses, .pinned_cpu, .turns])]'
    equal "$(jq -cS "$parts | unique" merged.json)" "$(jq -cS "$parts | unique" run.json)"
}

@test "a curve, a caller or a window that breaks a rule is refused" {
    crowded '.processes[1].working_set.curve += [{bytes: 65536, misses: 1}]'
    refused '"bytes" must be a whole number from 65537' --load run.json
    crowded '.processes[1].working_set.curve = []'
    refused 'has no "curve"' --load run.json
    crowded '.processes[0] |= . + {functions: [{function: "f", own, total: .own, callers: [{function: 1}]}]}'
    refused '"function" must be a whole number from 0 to 0' --load run.json
    crowded '.windows = [{start_ns: 5, end_ns: 4}]'
    refused '"end_ns" must be' --load run.json
}

@test "the heading says which windows were counted" {
    made_run run.json 'build | run | .windows = [{start_ns: 2e8, end_ns: 5e8}]'
    contains "$(report)" "Counted only from 200 ms to 500 ms"
    made_run run.json 'build | run | .windows = [{start_ns: 2e8, end_ns: 5e8}, {start_ns: 6e8, end_ns: 7e8}]'
    contains "$(report -q --markdown -)" "for 400 ms, in 2 windows: from 200 ms to 500 ms, from 600 ms to 700 ms"
    made_run run.json 'build | run | .windows = []'
    contains "$(report)" "Nothing was counted"
}

# translated INSTRUCTIONS SECONDS
translated() {
    made_run run.json '[process(null; ["a"]; costly('"$1"'; 2e6) + {"miss-cost": 1e6}) | during(0; '"$2"'000)]
        | run | simulated | .sim_engine = "translator"'
}

@test "the plain report points to --breakdown, and to --fast only after long work" {
    translated 1e10 60
    contains "$(report)" "at most. --breakdown shows where the rest goes."
    contains "$(report)" "--fast"
    translated 1e10 2
    lacks "$(report)" "--fast"
    translated 1e6 60
    lacks "$(report)" "--fast"
}

@test "options that contradict each other are refused" {
    refused "each says when counting starts" --paused --delay 1s -- true
    refused "needs every access" --fast --contention -- true
    refused "--fast has no meaning with --load" --load run.json --fast
    refused "--duration needs a time" --duration 0 -- true
    refused "--delay needs a time" --delay soon -- true
}

# Each of two processes has 10,000 L1d misses in 100,000 accesses, give or take 500, of which 200 is
# bias. Their 1,000 LLC misses in 5,000 are uncertain by 2,000.
sampled() {
    made_run run.json '
        def roughly($error; $bias): {state: "estimated", coverage: 0.1, error: $error, bias: $bias};
        (process(null; ["a"]; costly(1e6; 2e6) + {"miss-cost": 1e6})
         | .status = {"l1d-misses": roughly(500; 200), "llc-misses": roughly(2000; 0),
                      "miss-cost": roughly(3e4; 0)})
        | [., .parent = 0] | run | simulated | .fast = true'
}

@test "the estimates of --fast have their errors, and a swamped rate is not shown" {
    sampled
    report >out
    contains "$(line '^ +100' <out)" "100 1.0M ~90.0%±0.5 50.0% ~? ~1.0M±3% ~50.0%"
    # The noise of the sum is 300 times the root of 2, and its bias 400: 824 in 200,000.
    contains "$(line total <out)" "~90.0%±0.5"
    contains "$(<out)" "~ Estimated by --fast, from as little as 10% of"
    contains "$(<out)" "~? Too uncertain"
    contains "$(LC_ALL=C report)" "~90.0%+-0.5"
    contains "$(report -q --markdown -)" "90.0%±0.5"
    equal "$(report -q --benchmark - | jq -r '.[] | select(.name == "l1d-misses").range')" "± 824"
    report -q --json again.json
    equal "$(jq -c '.processes[0].status["l1d-misses"] | [.error, .bias] | map(round)' again.json)" "[500,200]"
}

@test "the CSV of a --fast run ends with the errors, and leaves a swamped rate empty" {
    sampled
    report -q --csv out.csv
    equal "$(tr -d '\r' <out.csv | awk -F , 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
        NR == 2 { print $at["l1d-misses-error"], $at["l1d-hit-error"], "[" $at["llc-hit"] "]",
                  (at["instructions-error"] > at["miss-cost-pki"]) }')" "500 0.005000 [] 1"
}
