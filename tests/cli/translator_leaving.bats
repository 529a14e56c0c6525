#!/usr/bin/env bats
# Whatever the translator can't follow goes on natively and correctly, and the report says so.
load helpers
load sim
load translator

# leaves PROBE REASON
leaves() {
    same_as_native "$FAITHFUL" "$1"
    runs_natively 0 "faithful left the simulator and went on natively: $2"
    holds '.processes[0] | .own.instructions > 50000 and .status != null'
}

@test "a program that sets GS, steps itself or meets an unknown instruction goes on natively" {
    leaves own-gs 'it uses the GS register'
    leaves single-steps 'it single-steps itself'
    leaves unknown-instruction 'it reached an instruction that the translator does not know'
}

@test "a program gets all the address space that its limit allows" {
    leaves address-limit 'its memory limit'
    leaves limit-reached 'its memory limit'
    same_as_native sh -c 'ulimit -v 20000; exec env true'
    runs_natively 0 'env was not simulated: its memory limit'
}

@test "a seccomp filter never sees a system call of the simulator's" {
    leaves seccomp-filter 'it installs a seccomp filter'
    leaves filter-after-leaving 'it uses the GS register'
}

@test "restartable sequences lose no update" {
    leaves restartable-sequences 'it uses restartable sequences'
}

@test "code that is changed through /proc/self/mem runs as it now is" {
    leaves proc-mem 'it opens /proc/PID/mem'
}

@test "a program may unmap the simulator, or fault in its memory" {
    leaves unmapped-simulator 'it needs the addresses'
    leaves store-to-simulator "the simulator's own code faulted"
}

@test "a thread that escapes ptrace takes its process out of the simulator" {
    leaves untraced-thread 'it has a thread that papitree could not follow'
}

@test "when the code cache is full, the process that needs more goes on natively" {
    ulimit -Sf 8192 # the cache is a file
    leaves endless-code "the translator's code cache is full"
}

@test "a thread that sleeps in any call while its process leaves finishes that call as it would have" {
    leaves sleepers-finish 'it uses the GS register'
}

@test "a parent that waits in vfork while its process leaves gets its signals in its own code" {
    leaves signal-after-vfork 'it uses the GS register'
}

@test "a handler in a sleeping thread runs on its own signal stack, and can unwind" {
    leaves sleepers-get-signals 'it uses the GS register'
    leaves cancelled-after-leaving 'it uses the GS register'
    contains "$("$FAITHFUL" cancelled-after-leaving)" destroyed
}

@test "the vector registers survive leaving" {
    leaves vectors-survive 'it uses the GS register'
}

@test "a process that leaves gets back the memory that --data took" {
    equal "$(sim --data -- "$FAITHFUL" limit-after-blocks)" "$("$FAITHFUL" limit-after-blocks)"
}

@test "a program that a native process starts is simulated again" {
    sim -- sh -c 'ulimit -Sv 1000000; ulimit -Sv unlimited; /bin/true; :'
    holds '.processes[0].flags == ["not-simulated"] and .processes[1].execs[0].own.instructions > 0'
}

@test "a program that the runtime can't start in runs natively, and has no zeroes" {
    # Opening the runtime's file takes a descriptor, which a static program has no need of.
    echo 'int main(void) { return 7; }' | cc -static -xc -o seven - || skip 'no static libc'
    run -7 sim -- sh -c '(ulimit -n 3; exec ./seven); exit'
    holds '.processes[1] | .flags == ["not-simulated"] and .execs[0].own.instructions == null'
}

native_ending() {
    touch go
    "$FAITHFUL" outlives
    rm go ready
}

is_free_of_cache() {
    ! grep -q papitree-code "/proc/$1/maps"
}

@test "the command survives papitree's SIGKILL, natively and with no shared memory" {
    local expected
    expected=$(native_ending)
    "$PAPITREE" --source=sim -q -- "$FAITHFUL" outlives >output 3>&- &
    eventually test -s ready
    grep -q papitree-code "/proc/$(<ready)/maps"
    kill -KILL $!
    eventually is_free_of_cache "$(<ready)"
    touch go
    eventually grep -q handled output
    equal "$(<output)" "$expected"
}

@test "a daemon that outlives the command goes on natively, also if it is asleep" {
    local expected
    expected=$(native_ending)
    mkfifo gate
    # shellcheck disable=SC2016
    sim -- sh -c '"$0" outlives >output & cat 0<>gate & echo $! >sleeper
        until [ -s ready ] && grep -q "^0 0x0 " /proc/$!/syscall; do sleep 0.05; done' "$FAITHFUL" 3>&- >/dev/null
    holds 'all(.processes[]; .flags | index("not-simulated") | not)'
    eventually is_free_of_cache "$(<ready)"
    run eventually is_free_of_cache "$(<sleeper)"
    kill "$(<sleeper)"
    touch go
    equal "$status" 0
    eventually grep -q handled output
    equal "$(<output)" "$expected"
}

@test "no simulated process can write to the code that others run" {
    need_program python3
    # shellcheck disable=SC2016
    run -0 sim -- python3 -c '
import glob, mmap, os
for link in glob.glob(f"/proc/{os.getppid()}/fd/*"):
    if not any(name in os.readlink(link) for name in ("papitree-code", "papitree-runtime")): continue
    fd = os.open(link, os.O_RDWR)
    for change in (lambda: os.write(fd, b"x"), lambda: os.ftruncate(fd, 0), lambda: mmap.mmap(fd, 4096)):
        try: change(); print("changed", end=" ")
        except PermissionError: print("refused", end=" ")'
    equal "$output" 'refused refused refused refused refused refused '
}
