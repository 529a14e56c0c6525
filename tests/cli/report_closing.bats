# What the report goes by, and what its closing lines conclude.
# shellcheck disable=SC2016
load helpers
load made_runs
load report

# scan has most of the memory cost, nearly all of it in hits; chase has most of the cost of misses.
scan_and_chase() {
    made_run run.json '[process(null; ["make"]; costly(1e6; 1e6) + {"miss-cost": 1e5}),
        process(0; ["scan"]; costly('"$1"'; 9e7) + {"miss-cost": 9e5}),
        process(0; ["chase"]; costly(1e6; 1e7) + {"miss-cost": 9e6})] | run | simulated | .sim_model = "cpu"'
}

@test "SHARE, VS PARENT, --top and the closing line go by the cost of misses" {
    scan_and_chase 1e8
    report >out
    equal "$(line PID <out)" "PID INSTR L1d HIT L2 HIT LLC HIT MISS COST SHARE VS PARENT COMMAND"
    equal "$(line '^ +102' <out)" "102 1.0M 90.0% 50.0% 80.0% 9.0M 90.0% 90.0x └─ chase"
    contains "$(<out)" "Most miss cost: chase (102), 90% of all"
    contains "$(<out)" "MISS COST is an estimate of the cycles lost to"
    lacks "$(<out)" "small part"
    equal "$(report --top 1 | pids) $(report --top 1 --sort cost | pids)" "102 101"
}

@test "miss-cost and its rate are the last columns of the CSV" {
    scan_and_chase 1e8
    contains "$(report -q --csv - | head -n 1)" $',dtlb-mpki,cost-pki,miss-cost,miss-cost-pki\r'
}

@test "the closing line says when misses are a small part of the work" {
    # 10M cycles of misses, beside 1,960M instructions at four in a cycle
    scan_and_chase 1958e6
    contains "$(report)" "Misses are a small part of the work here: an estimated 2.0% of the cycles at most."
    contains "$(report -q --markdown -)" "a small part of the work"
}

# wrapped INSTRUCTIONS: a runuser of so many, whose server ran for 100 ms outside the simulator
wrapped() {
    made_run run.json '[process(null; ["runuser"]; {instructions: '"$1"', "l1d-misses": 99}),
        (process(0; ["postgres"]; {instructions: 10, "l1d-misses": 1}) | during(890; 990)
         | partial("another user") | .flags = ["not-simulated"])] | run | simulated'
}

@test "no leader is named when most of the run was not counted, however slowly the rest was simulated" {
    wrapped 2e6
    lacks "$(report)" "Most L1d"
    contains "$(report)" "most of the run was not counted"
    lacks "$(report --by-program)" "Most L1d"
    wrapped 2e8
    contains "$(report)" "Most L1d misses: runuser (100), 99% of all that were counted"
}

@test "--by-program groups a server's processes by their role, whatever each did last" {
    made_run run.json '[process(null; ["postgres"]; counts(10; 1)),
        (("15/main: ann db2 [local] SELECT", "15/main: ann db2 ::1(5433) idle in transaction",
          "15/main: ann db2 localhost(40110) idle", "15/main: ann db2 10.0.0.7(40112) COMMIT",
          "15/main: background writer", "15/main: walwriter") as $title
         | process(0; ["postgres"]; counts(10; 3)) | .title = "postgres: " + $title)] | run'
    equal "$(report --by-program | line ann)" "4 40 12 63.2% 70.0% postgres: 15/main: ann db2"
    contains "$(report --by-program)" "postgres: 15/main: background writer"
}

@test "threads that share lines and hardly miss are said to be spinning, perhaps" {
    local threads='| .threads = [{tid: 100, own}, {tid: 101, own}] | .own["sharing-misses"] = 600] | run | simulated'
    made_run run.json "[process(null; [\"team\"]; costly(1e8; 1e7)) $threads"
    contains "$(report)" "The threads of team (100) hardly ever miss. If they spin"
    made_run run.json "[process(null; [\"team\"]; costly(5e6; 1e7)) $threads"
    lacks "$(report)" spin
}

@test "a simulated pipeline's critical path has the stage that works" {
    need_sim
    "$PAPITREE" -q --source=sim --json run.json -- sh -c 'seq 3000000 | cat >/dev/null'
    equal "$(field '[.processes[.critical_path[]].argv[0]] | join(" ")')" "sh seq"
}
