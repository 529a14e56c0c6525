# libpapitree where it needs the whole machine. `spin` is 200,000,004 instructions.
load guest

setup_file() {
    guest_boot 2 examples/system-ipc tests/library/host tests/emulated/spin
}

instructions() {
    awk '/^instructions exact/ { print $3 }'
}

@test "the example gives the system's IPC, which the emulator makes one half" {
    # The emulator counts an idle CPU's cycles, so something must run throughout.
    run -0 guest sh -c 'until [ -e done ]; do taskset 2 spin; done & taskset 1 system-ipc; : >done; wait'
    contains "$output" "IPC "
    between 0.45 "${output#IPC }" 0.55
}

@test "a system meter sums the CPUs" {
    near "$(guest env COMMAND='taskset 1 spin; taskset 2 spin' host machine instructions |
        instructions)" 400000008 3
}

@test "a CPU's meter has all that ran there, and nothing that ran elsewhere" {
    near "$(guest taskset 1 env CPU=1 COMMAND='taskset 2 spin' host machine instructions |
        instructions)" 200000004 3
    between 0 "$(guest taskset 1 env CPU=0 COMMAND='taskset 2 spin' host machine instructions |
        instructions)" 10000000
}

@test "an offline CPU is left out of a system meter, and refused by itself" {
    run -0 guest sh -c 'echo 0 >/sys/devices/system/cpu/cpu1/online
        COMMAND=spin host machine instructions
        CPU=1 host machine 2>&1
        echo 1 >/sys/devices/system/cpu/cpu1/online'
    near "$(instructions <<<"$output")" 200000004 3
    contains "$output" "CPU 1 is offline or does not exist"
}

@test "without privilege, a system meter names the setting that forbids it" {
    run -1 guest_user system-ipc
    contains "$output" perf_event_paranoid
}

@test "as root with tracepoints loaded, 1,000 opens in eight threads succeed" {
    guest mount -t debugfs debugfs /sys/kernel/debug
    run -0 guest host everything perf::sched:sched_switch
    run -0 guest host threads page-faults,sched:sched_switch
    equal "$output" "0 descriptors left open"
    run -0 guest host papi page-faults,sched:sched_switch
    equal "${#lines[@]}" 3
}
