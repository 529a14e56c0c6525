# Several runs in one report: repeats, and the ranks of a job.
load helpers
load report

# scaled FACTOR FILE [FILTER]: the fixture as a later run, with every count multiplied
scaled() {
    edited "(.totals, (.. | objects | .own // empty)) |= map_values(if . then . * $1 else . end)
        | .started_unix_ns += $1 * 1e9 | .processes[].pid += ($1 - 1) * 100 | ${3:-.}" "$2"
}

@test "repeats give means with their standard deviation" {
    for n in 1 2 3; do scaled $n $n.json; done
    "$PAPITREE" --load 3.json 1.json 2.json >out
    equal "$(head -n 1 out)" "make -j4: mean of 3 runs, exit 2, 1.46 s, 7 processes"
    # 8, 16 and 24 million: a mean of 16 and a deviation of 8
    contains "$(line 41202 <out)" "2.0G 98.0% 75.0% 95.0% 16.0M 50.0% 80.0%"
    equal "$(line 'M +l1d-misses$' <out)" "*20.0M 10.0M 50.0% 10.0M 30.0M l1d-misses"
    equal "$(pids <out)" "41200 41201 41202 41203 41204 41205 41206"
}

@test "a process that some repeats lack is marked, and means still add up" {
    scaled 1 1.json
    scaled 2 2.json '.processes[3].argv = ["ld"]'
    "$PAPITREE" --load 1.json 2.json >out
    contains "$(line 'as -o' <out)" " 470.0k "
    contains "$(line '─ ld' <out)" " 940.0k "
    equal "$(grep -c 'in 1 run' out)" 2
}

@test "loading the saved repeats gives the live summary" {
    "$PAPITREE" --source=none -r 11 -o live --json 'run-%n.json' -- sh -c 'ls "$(mktemp -p .)" >/dev/null'
    contains "$(head -n 1 live)" "mean of 11 runs, exit 0"
    equal "$(grep -c '─ ls' live)" 1
    "$PAPITREE" --load run-*.json | diff live -
}

@test "runs that don't belong together are refused" {
    scaled 1 1.json
    refused "the same run" --load 1.json 1.json
    scaled 2 2.json '.command += ["all"]'
    refused "their commands differ" --load 1.json 2.json
    scaled 2 2.json '.source = "sim"'
    refused "their sources differ" --load 1.json 2.json
    scaled 2 2.json '.events |= reverse'
    refused "their events differ" --load 1.json 2.json
    scaled 2 2.json '.rank = 0'
    refused "only one of them has a rank" --load 1.json 2.json
    scaled 2 2.json
    refused "put %n in the name" --load 1.json 2.json --csv out
}

@test "ranks give one tree with a branch for each, in every format" {
    scaled 1 a.json '.rank = 1'
    scaled 3 b.json '.rank = 0 | .host = "node2"'
    "$PAPITREE" --load a.json b.json -o out --json run.json --csv csv --html html --trace trace --folded folded
    contains "$(head -n 1 out)" "14 processes"
    contains "$(line 'rank 0' <out)" "*30.0M *75.0% *1.0x ├─ rank 0 on node2"
    contains "$(line 'rank 1' <out)" "*10.0M *25.0% *1.0x └─ rank 1 on node1"
    holds '.totals["l1d-misses"] == 4e7 and ([.processes[] | select(.parent == null)] | length) == 1'
    holds '.processes[11:] | all(.parent >= 10)'
    report | diff out -
    equal "$(grep -c ',node2,0,' csv) $(grep -c ',node1,1,' csv) $(wc -l <csv)" "7 7 15"
    for file in html trace folded; do grep -q 'rank 1 on node1' $file; done
}

@test "repeats of ranks are merged first, then averaged" {
    for n in 1 2 3 4; do scaled $n $n.json ".rank = $n % 2 | .host = \"node$n\""; done
    "$PAPITREE" --load ./?.json >out
    contains "$(head -n 1 out)" "mean of 2 runs"
    contains "$(line 'rank 0' <out)" "*30.0M"
    contains "$(line 'rank 1' <out)" "*20.0M"
    refused "the same number of repeats" --load 1.json 2.json 3.json
}

@test "simulated ranks are still called simulated once merged" {
    for n in 1 2; do scaled $n $n.json ".rank = $n - 1 | .source = \"sim\""; done
    contains "$("$PAPITREE" --load 1.json 2.json)" "Simulated, not measured"
}

@test "a missing rank is pointed out" {
    for n in 1 3; do scaled $n $n.json ".rank = $n - 1"; done
    contains "$("$PAPITREE" --load 1.json 3.json)" "rank 1 is not among the files"
}

@test "system-wide counts of several hosts get a row for each" {
    for n in 1 3; do scaled $n $n.json ".host = \"node$n\" | .scope = \"system\" | .processes = []"; done
    contains "$("$PAPITREE" --load 1.json 3.json | line node3)" "*30.0M *75.0%"
    contains "$("$PAPITREE" --load 1.json 3.json)" "Most L1d misses: node3, 75% of all"
    lacks "$("$PAPITREE" --load 1.json 3.json)" "0 processes"
}

@test "each launcher's rank names the file and is saved in it" {
    for variable in OMPI_COMM_WORLD_RANK PMIX_RANK PMI_RANK; do
        env SLURM_PROCID=0 $variable=12 "$PAPITREE" --source=none -q --json "$variable-%r" -- true
        holds '.rank == 12' $variable-12
    done
    SLURM_PROCID=5 "$PAPITREE" --source=none -q --json 'slurm-%r' -- true
    holds '.rank == 5' slurm-5
}

@test "the four ranks of a real mpirun load as one tree" {
    need_program mpirun.mpich
    need_perf_events
    # shellcheck disable=SC2016
    timeout 120 mpirun.mpich -n 4 "$PAPITREE" --source=perf -e page-faults -q --json 'job-%r.json' -- \
        sh -c 'exec "$0" pages 0 $((1000 * (PMI_RANK + 1)))' "$HAZARDS" </dev/null
    "$PAPITREE" --load job-*.json -o out --json run.json
    contains "$(head -n 1 out)" "8 processes"
    for rank in 0 1 2 3; do
        contains "$(<out)" "─ rank $rank on $(uname -n)"
        between "1000 * $rank + 1000" "$(field ".processes[3 + 3 * $rank].own[\"page-faults\"]")" "1000 * $rank + 1500"
    done
    equal "$(field '.totals["page-faults"]')" "$(jq -s 'map(.totals["page-faults"]) | add' job-*.json)"
}
