#!/usr/bin/env bats
# Who each row is: titles, working folders, and the names and CPU time of threads.
# shellcheck disable=SC2154,SC2016
load hazards

TITLES=$WORKLOADS/titles

teardown() {
    touch "$BATS_TEST_TMPDIR/go"
}

@test "a title comes from rewritten arguments or PR_SET_NAME, and ends with an exec" {
    for source in $(sources); do
        traced "$source" -- "$TITLES" workers
        equal "$source $(field '.processes | map(.title)')" \
            "$source "'[null,"db: writer","db: reader","janitor",null,null]'
        equal "$(field '.processes | map(.threads[0].name) | join(" ")')" \
            'titles titles titles janitor true titles'
    done
}

@test "scripts, long names, another argv[0] and arguments split in place give no title" {
    printf '#!/bin/sh\n:\n' >a-script-with-a-long-name
    chmod +x a-script-with-a-long-name
    for source in $(sources); do
        traced "$source" -- bash -c "./a-script-with-a-long-name; (exec -a other true)
            $TITLES split a,b,c; $HAZARDS argv-big >/dev/null; :"
        equal "$(field '.processes | map(.title)')" '[null,null,null,null,null]'
    done
}

@test "each thread has its name and its own CPU time" {
    traced none -- "$TITLES" threads
    equal "$(field '.processes[0].threads | map(.name) | join(" ")')" 'titles busy light'
    between 120e6 "$(field '.processes[0].threads[1].cpu_ns')" 150e6
    between 30e6 "$(field '.processes[0].threads[2].cpu_ns')" 60e6
    near "$(field '.processes[0].threads | map(.cpu_ns) | add')" "$(field '.processes[0].cpu_ns')" 2
}

@test "a simulated thread has its name, but not the simulator's time" {
    need_sim
    traced sim -- "$TITLES" threads
    equal "$(field '.processes[0].threads | map([.name, .cpu_ns])')" \
        '[["titles",null],["busy",null],["light",null]]'
}

@test "a daemon that is let go has its title and its threads' names" {
    for source in $(sources); do
        rm -f ready
        traced "$source" -- sh -c "$TITLES daemon >/dev/null 2>&1 3>&- & until [ -e ready ]; do sleep 0.05; done"
        equal "$(field '.processes[] | select(.flags | index("running")) | [.title, .threads[].name]')" \
            '["db: daemon","titles","busy"]'
        [[ $source == sim ]] || between 120e6 "$(field '[.processes[].threads[1].cpu_ns] | max')" 200e6
    done
}

@test "a process has its folder at its last exec, or else its creator's" {
    mkdir 'a b' c
    for source in $(sources); do
        traced "$source" -- sh -c '(cd "a b"; exec sh -c "(:); cd ../c; /bin/true; :"); :'
        equal "$(field '.processes | map(.cwd) | join(":")')" \
            "$(pwd -P):$(pwd -P)/a b:$(pwd -P)/a b:$(pwd -P)/c"
    done
}
