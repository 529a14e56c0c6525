#!/usr/bin/env bats
load helpers
load sim

@test "a program sees its own name, file, command line and environment" {
    ln -s "$CASES" alias
    as_native env -i A=1 bash -c 'exec -a other ./alias describe'
    as_native env -i LD_PRELOAD=libm.so.6 VALGRIND_LIB=/nowhere VALGRIND_OPTS=--bad "$CASES" describe
    as_native env -i LD_PRELOAD= TMPDIR=/nowhere "$CASES" describe
    as_native readlink /proc/self/exe /proc/thread-self/exe /proc/self/../self/exe
}

@test "a script gets its interpreter's arguments as the kernel gave them" {
    printf '#!%s describe\n' "$CASES" >script
    chmod +x script
    as_native env -i ./script
}

@test "exec of /proc/self/exe runs the program, not the simulator" {
    local through_execveat
    for through_execveat in 0 1; do
        contains "$(sim -- "$CASES" describe-again $through_execveat)" "$(realpath "$CASES")"
        equal "$(field '.processes[0].argv')" '["again","describe"]'
    done
}

@test "an exec that the kernel refuses late returns its error" {
    equal "$(sim -- "$CASES" exec-too-big)" E2BIG
}

@test "descriptors, limits and signals are as native, through a chain of execs" {
    as_native env env "$HAZARDS" state
    as_native sh -c "ulimit -Sn 500; ulimit -Hn 1000; trap '' USR1 SEGV; exec env $HAZARDS state"
    as_native sh -c 'ulimit -Ss 4000; exec sh -c "ulimit -s"'
}

@test "the main thread may use all the stack that its limit allows" {
    ulimit -Ss 65536 || skip 'the hard limit on the stack is too low'
    sim -- "$CASES" deep 60
}

@test "a handler sees the very instruction that faulted, and the program resumes there" {
    equal "$(sim -- "$CASES" resume)" '1 7'
}

@test "flags survive faults, jumps and patches, and a function can fault at its first instruction" {
    [[ $(uname -m) == x86_64 ]] || skip "only x86-64's flags are pruned"
    equal "$(sim -- sh -c "$CASES flags 0; $CASES flags 1")" '1 1 0 0 3 0 1 1 1 0 0 3 1 '
}

@test "a signal reaches its handler from every kind of endless loop" {
    local kind
    for kind in 0 1 2 3; do
        run "-$(kill -l USR1)" sim -- "$CASES" loop-until-handled $kind
    done
}

# has_computed PID: for half a second, and so is well past its start
has_computed() {
    awk '{ exit $14 < 50 }' "/proc/$1/stat"
}

@test "a program that is computing stops at SIGTSTP" {
    # shellcheck disable=SC2016
    local script='set -m; "$0" spin & echo $! >pid; read -r _ <gate; kill -KILL $!' pid
    mkfifo gate
    sim --sim-only sim_cases -- bash -c "$script" "$CASES" 3>&- &
    eventually test -s pid
    pid=$(<pid)
    eventually has_computed "$pid"
    kill -TSTP "$pid"
    run eventually is_in_state "$pid" tT
    echo >gate
    wait $!
    equal "$status" 0
}

@test "a crash prints nothing of Valgrind's and leaves no file" {
    ulimit -Sc "$(ulimit -Hc)"
    run -139 sim -- "$HAZARDS" segv
    equal "$output" ''
    run -134 sim -- sh -c 'kill -ABRT $$'
    equal "$output$(ls)" run.json
}

@test "more threads than Valgrind's usual 500 are all counted" {
    sim -- "$HAZARDS" threads 700
    holds '.processes[0].threads | length == 701 and all(.own.instructions > 0)'
}

@test "an instruction that Valgrind does not know gets a notice" {
    ulimit -c 0
    run -132 sim -- "$CASES" unknown-instruction
    contains "$(field '.notices[]')" 'does not know'
}

@test "a program that asks for the real CPU runs natively, and its children are simulated" {
    sim -- sh -c 'env true; :' -march=native
    runs_natively 0 '=native'
    holds '.processes[1].execs[-1].own.instructions > 10000'
}

@test "a program whose limits leave no room runs natively" {
    local limit
    for limit in '-v 500000' '-f 100' '-n 20'; do
        equal "$(sim -- sh -c "ulimit $limit; exec env echo ran")" ran
        runs_natively 0 'leaves no room'
    done
}

@test "a program that has been deleted runs natively" {
    cp "$HAZARDS" doomed
    run -7 sim -- sh -c 'exec 4<doomed; rm doomed; exec /proc/self/fd/4 exit 7'
    runs_natively 0 'has no name'
}

@test "a program in another user namespace runs natively" {
    unshare -U true || skip 'this user may not make namespaces'
    equal "$(sim -- unshare -U env echo ran)" ran
    holds '.processes[0].flags == ["not-simulated"]'
}

@test "a program of another user or with another root runs natively" {
    ((EUID == 0)) || skip 'only root can change user or root'
    need_program setpriv
    equal "$(sim -- setpriv --reuid 65534 id -u)" 65534
    runs_natively 0 'another user'
    mkdir jail
    echo 'int main(void) { return 7; }' | cc -static -xc -o jail/seven - || skip 'no static libc'
    run -7 sim -- chroot jail /seven
    runs_natively 0 'other files'
}

@test "if the simulator cannot be started, the program runs natively" {
    local tool=("$BUILD"/libexec/papitree/sim-*)
    install -D "$PAPITREE" broken/papitree
    install -D /dev/null "broken/libexec/papitree/${tool[0]##*/}"
    equal "$(SIMULATOR=broken/papitree sim -- "$HAZARDS" args one two)" 'args=2 bytes=6'
    runs_natively 0 'Exec format error'
}
