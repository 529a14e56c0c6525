load helpers
load made_runs
load report

@test "--subtree sums counts and then divides" {
    edited .
    # 8,960,000 misses in 411,000,000 accesses. The mean of the three rates would be 95.5%.
    contains "$(report --subtree | line 41201)" "722 ms 1.0G 97.8% 76.5% ~92.8% 9.0M 89.6%"
}

@test "--threads and --execs split a row into parts that add up to it" {
    edited .
    contains "$(report --threads | line 'main thread')" "41202 250.0M 98.0% 75.0% 95.0% 2.0M 20.0%"
    contains "$(report --threads | line 41290)" "6.0M 60.0%"
    report --execs | grep -A3 '^ 41201' >out
    contains "$(line 'before exec' <out)" " 1000 "
    contains "$(line 'exec sh' <out)" " 5000 "
    contains "$(line 'exec cc' <out)" " 14.0k "
}

@test "--sort orders siblings, worst first, however its key is spelled" {
    edited .
    for key in l1d-misses 'L1d MISS' $' L1D_MISSES\r' share; do
        equal "$(report --sort "$key" | pids)" "41200 41204 41201 41202 41203 41206 41205"
    done
    equal "$(report --sort vs-parent | pids)" "41200 41204 41201 41203 41202 41206 41205"
    equal "$(report --sort command | pids)" "41200 41201 41203 41202 41204 41205 41206"
}

@test "a rate of a handful of accesses never tops a ranking" {
    edited .
    equal "$(report --top 7 --sort l2-hit | pids)" "41201 41200 41202 41203 41206 41204 41205"
    # c has 50 times the rate of b, which is 1 miss in 100 accesses; d has twice that of a.
    made_run run.json '[process(null; ["a"]; counts(1e4; 100)), process(0; ["b"]; counts(100; 1)),
        process(1; ["c"]; counts(1e4; 5000)), process(0; ["d"]; counts(1e4; 200))] | run'
    equal "$(report --top 2 --sort vs-parent | pids)" "103 102"
}

@test "sorting by a column that is usually left out shows it" {
    edited .
    contains "$(report --top 1 --sort l1d-mpki | line 41204)" " 200 "
}

@test "--top lists the leaders and sums the rest" {
    edited .
    equal "$(report --top 2 | pids)" "41202 41204"
    contains "$(report --top 2 | line others)" "*1.0M *10.0% 5 others [1 failed, 1 running]"
}

@test "--by-program sums the processes of each name" {
    edited '.processes[3].argv = ["/elsewhere/cc1"]'
    contains "$(report --by-program | line 'cc1$')" "2 720 ms 1.0G 97.8% 76.6% ~93.0% 8.9M 89.4%"
    edited '.processes[2].argv = ["sshd: a@pts/0"] | .processes[3].argv = ["sshd: b@pts/0"]'
    equal "$(report --by-program | grep -c '^ *1 .* sshd: .@pts/0$')" 2
}

@test "--depth folds descendants into the last row shown" {
    edited .
    equal "$(report --depth 1 | pids)" "41200 41201 41204 41205 41206"
    contains "$(report --depth 1 | line 41201)" "9.0M 89.6% 2.2x ├─ cc -O2 -c gun.c [+2 below]"
}

@test "a crash is shown whatever the view hides" {
    edited .
    for view in --top=1 --depth=0 --by-program; do
        contains "$(report $view)" $'(41204), killed by SIGSEGV\n  died in verify'
    done
}

@test "a long tree is folded on a terminal only, sparing leaders, crashes and rare failures" {
    need_program script
    generate 1000 0
    jq '.processes[3].exit = {signal: 11} | .processes[4].exit = {code: 1}' run.json >long.json
    NO_COLOR=1 on_terminal 100 --load long.json >out
    # A terminal of unknown height gets 40 lines of tree.
    equal "$(pids <out)" "1000 1003 1004 $(seq -s ' ' 1964 1999)"
    # 1 + 2 + ... + 963, less 3 and 4
    contains "$(line others <out)" "464.2k 92.9% └─ 961 others"
    contains "$(<out)" --all-rows
    equal "$(on_terminal 100 --load long.json --all-rows | grep -c '─ .*job')" 999
    equal "$("$PAPITREE" --load long.json | grep -c '─ job')" 999
}

@test "a chain of 20,000 needs no deep stack and no wide line" {
    generate 20000 'i - 1'
    ulimit -s 512
    for view in --all-rows --subtree --sort=faults; do
        report $view >out
        equal "$(grep -c '─ job' out)" 19999
        between 0 "$(widest <out)" 120
    done
    contains "$(line '─ job 19999' <out)" " 19999 └─"
}

@test "a view that can't be given is refused before the command starts" {
    refused "--sort takes cpu, elapsed, memory" --source=none --sort l1d-misses -- touch ran
    refused "--by-program sums them" --source=none --by-program --threads -- touch ran
    [ ! -e ran ]
}
