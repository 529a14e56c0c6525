# Who each row is, what the run waited for, and what fits on a screen.
load helpers
load made_runs
load report

# The last column of each row of a table in stdin whose commands start with WORD.
commands() {
    grep -E '^ +[0-9]+  ' | grep -o -- "$1.*"
}

@test "a title names a row, groups --by-program, and heads folded stacks" {
    # shellcheck disable=SC2016
    made_run run.json '[process(null; ["/bin/postgres", "-D", "db"]; counts(10; 1)),
        (("postgres: walwriter", "postgres: idle", "postgres: idle") as $title
         | process(0; ["/bin/postgres", "-D", "db"]; counts(10; 3)) | .title = $title),
        (process(0; ["python3", "serve.py"]; counts(10; 2)) | .title = "worker-1"
         | .profile = {frames: [{function: "f"}], stacks: [{frames: [0], samples: 1, weight: 1}]})]
        | run | .sampled_event = "l1d-misses"'
    contains "$(report | line '^ +101')" "─ postgres: walwriter"
    contains "$(report | line '^ +104')" "─ worker-1: python3 serve.py"
    equal "$(report --by-program | line idle)" "2 20 6 50.0% 70.0% postgres: idle"
    contains "$(report --by-program)" "Most L1d misses: postgres: idle (2 processes), 50% of all"
    contains "$(report -q --folded -)" ";worker-1 (104);f 1"
}

@test "a thread's row has its name and its CPU time" {
    edited '.processes[2].threads |= [.[0] + {name: "cc1", cpu_ns: 1e8}, .[1] + {name: "lexer", cpu_ns: 6e8}]'
    report --threads --sort cpu | grep -A6 '^ 41202' | grep thread >out
    contains "$(head -n 1 out | tr -s ' ')" "41290 600 ms"
    contains "$(head -n 1 out)" "thread lexer"
}

@test "commands that would get one label keep the path, the words or the directory that differs" {
    # shellcheck disable=SC2016
    made_run run.json '("-flag " * 20 | split(" ")[:-1]) as $flags | [process(null; ["make"]; counts(9; 1)),
        (("db", "net") as $dir | process(0; ["cc1", $flags[], "/src/\($dir)/mod6.c"]; counts(9; 5)),
            process(0; ["sh", "-c", "mkdir -p out && cc \($flags | join(" ")) \($dir)/mod6.c"]; counts(9; 1)),
            (process(0; ["lint"]; counts(9; 1)) | .cwd = "/src/\($dir)"))] | run'
    equal "$(report | commands cc1)" $'cc1 db/mod6.c …\ncc1 net/mod6.c …'
    equal "$(report | commands 'sh -c' | grep -o '[a-z]*/mod6.c')" $'db/mod6.c\nnet/mod6.c'
    equal "$(report | commands lint)" $'lint (in db)\nlint (in net)'
    # Also from those that the view leaves out.
    equal "$(report --top 1 | commands cc1)" 'cc1 db/mod6.c …'
    contains "$(report)" "Most L1d misses: cc1 db/mod6.c (101)"
}

# link needs slow and quick. `other` is unrelated, and ends while link runs.
JOBS='[process(null; ["make", "-j4"]; counts(9; 1)),
    (process(0; ["quick"]; counts(9; 1)) | during(0; 100)), (process(0; ["other"]; counts(9; 1)) | during(0; 700)),
    (process(0; ["sh", "slow.sh"]; counts(9; 1)) | during(0; 600)), (process(3; ["slow"]; counts(9; 1)) | during(0; 600)),
    (process(0; ["link"]; counts(9; 1)) | during(600; 1000))] | run'

@test "--critical-path has each step's start, length and share, and how many jobs ran beside it" {
    made_run run.json "$JOBS"
    report --critical-path --json again.json >out
    equal "$(line ' slow$' <out)" "0 ms 600 ms 600 ms 60.0% 1.2 104 slow"
    equal "$(line ' link$' <out)" "600 ms 400 ms 400 ms 40.0% 0.2 105 link"
    contains "$(<out)" "Longest step: slow (104), 60% of the elapsed time"
    run ! grep -E 'quick|102|simulator' out
    equal "$(field .critical_path again.json)" "[0,3,4,5]"
    contains "$(report --critical-path --top 9)" quick
    made_run run.json "$JOBS | simulated"
    contains "$(report --critical-path)" "These times are the simulator's"
}

@test "the critical path of a real make is what the last step waited for" {
    need_program make
    # Each step waits for a file, so that the order of their ends is certain on a loaded machine.
    # shellcheck disable=SC2016
    printf '%s\n' 'all: link other' 'link: slow quick' $'\t: link; true' \
        'slow:' $'\t: slow; until [ -e quick -a -e other ]; do :; done; sleep 0.5' \
        'quick other:' $'\t: $@; : >$@' >Makefile
    "$PAPITREE" --source=none -q --json run.json -- make -s -j4
    equal "$(field '[.processes[.critical_path[1:][]] | .execs[0].argv[2] // empty | .[2:6]]')" '["slow","link"]'
}

@test "a folded tree fits the terminal, and keeps what took the time however few its events" {
    need_program script
    # shellcheck disable=SC2016
    made_run run.json '[process(null; ["make"]; counts(9; 1)),
        (range(100) as $i | (process(0; ["cc", "\($i).c"]; counts(9; 1)), process(1 + 2 * $i; ["cc1", "\($i).c"]; counts(999; 100 + $i)))
         | during(3 * $i; 3 * $i + 3)),
        (process(0; ["fetch"]; counts(9; 0)) | during(300; 700)), (process(0; ["pack"]; counts(9; 0)) | during(700; 1000))] | run'
    NO_COLOR=1 TERM=xterm script -qec "stty cols 100 rows 36; $(printf %q "$PAPITREE") --load run.json" /dev/null </dev/null >out
    between 28 "$(wc -l <out)" 36
    for part in "─ fetch" "─ pack" "─ cc1 99.c" --by-program --top; do contains "$(<out)" "$part"; done
}

@test "SHARE and the closing line follow --sort and --depth" {
    edited .
    # 250 of the 981 ms that were measured
    contains "$(report --sort cpu | line 41204)" "250 ms 25.5%"
    contains "$(report --sort cpu)" "Most CPU time: cc1 gun.c (41202), 71% of all that were counted"
    contains "$(report --sort l2-hit | line PID)" "L2 MISS SHARE"
    contains "$(report --sort elapsed)" "Most elapsed time below the root: "
    contains "$(report --depth 1)" "Most L1d misses: cc -O2 -c gun.c (41201) with the 2 below it, 90% of all"
}

@test "a --sort that can change nothing says so, and --top still has the leaders" {
    made_run run.json 'build | run | simulated'
    report --sort memory --top 1 >out
    contains "$(<out)" "--sort memory was ignored: it was not counted under the simulator"
    equal "$(pids <out)" 104
    contains "$(report --sort spread)" "--sort spread was ignored"
    lacks "$(report --sort l1d-hit)" ignored
}

INTERVALS='build | run | .intervals = [(interval(500; counts(600; 60))
    | .processes = [{id: 2, cpu_ns: 1e8, own: counts(100; 10)}, {id: 4, cpu_ns: 3e8, own: counts(200; 20)},
                    {id: 5, cpu_ns: 5e7, own: counts(300; 30)}]), interval(1000; counts(0; 0))]'

@test "intervals have CPU time, which is 0 when nothing ran" {
    made_run run.json "$INTERVALS"
    equal "$(report | line '0.500 s +total')" "0.500 s total 450 ms 600 60 90.0%"
    equal "$(report | line '0.500 s +104')" "0.500 s 104 300 ms 200 20 90.0% cc1 b.c"
    contains "$(report | line '1.000 s +total')" "total 0 ms 0 0"
}

@test "the views apply to a loaded run's intervals, and --no-intervals leaves them out" {
    made_run run.json "$INTERVALS"
    equal "$(report --by-program | line 's .*cc1')" "0.500 s 2 400 ms 300 30 90.0% cc1"
    equal "$(report --depth 1 | line 's +103')" "0.500 s 103 350 ms 500 50 90.0% cc -c b.c [+2 below]"
    equal "$(report --depth 1 | grep -c '^ *0.500 s')" 3
    equal "$(report --subtree | line 's +100')" "0.500 s 100 450 ms 600 60 90.0% make -j2"
    equal "$(report --top 1 --sort cpu | grep '^ *0.500 s' | tail -n 2 | tr -s ' ')" " 0.500 s 104 300 ms 200 20 90.0% cc1 b.c
 0.500 s 150 ms 400 40 90.0% 2 others"
    equal "$(report --no-intervals | head -n 1)" "make -j2: exit 0, 1.00 s, 6 processes"
}
