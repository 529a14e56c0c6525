#!/usr/bin/env bats
# What every engine must leave as it is natively.
load helpers
load sim
export ENGINE

@test "a program sees its own name, file, command line and environment" {
    ln -s "$CASES" alias
    for ENGINE in $(engines); do
        as_native env -i A=1 bash -c 'exec -a other ./alias describe'
        as_native env -i LD_PRELOAD=libm.so.6 VALGRIND_LIB=/nowhere VALGRIND_OPTS=--bad "$CASES" describe
        as_native env -i LD_PRELOAD= TMPDIR=/nowhere "$CASES" describe
        as_native readlink /proc/self/exe /proc/thread-self/exe /proc/self/../self/exe
    done
}

@test "a script gets its interpreter's arguments as the kernel gave them" {
    printf '#!%s describe\n' "$CASES" >script
    chmod +x script
    for ENGINE in $(engines); do
        as_native env -i ./script
    done
}

@test "exec of /proc/self/exe runs the program, not the simulator" {
    local through_execveat
    for ENGINE in $(engines); do
        for through_execveat in 0 1; do
            contains "$(sim -- "$CASES" describe-again $through_execveat)" "$(realpath "$CASES")"
            equal "$(field '.processes[0].argv')" '["again","describe"]'
        done
    done
}

@test "an exec that the kernel refuses late returns its error" {
    for ENGINE in $(engines); do
        equal "$(sim -- "$CASES" exec-too-big)" E2BIG
    done
}

@test "descriptors, limits and signals are as native, through a chain of execs" {
    for ENGINE in $(engines); do
        as_native env env "$HAZARDS" state
        as_native sh -c "ulimit -Sn 500; ulimit -Hn 1000; trap '' USR1 SEGV; exec env $HAZARDS state"
        as_native sh -c 'ulimit -Ss 4000; exec sh -c "ulimit -s"'
    done
}

@test "the main thread may use all the stack that its limit allows" {
    ulimit -Ss 65536 || skip 'the hard limit on the stack is too low'
    for ENGINE in $(engines); do
        sim -- "$CASES" deep 60
    done
}

@test "a handler sees the very instruction that faulted, and the program resumes there" {
    for ENGINE in $(engines); do
        equal "$(sim -- "$CASES" resume)" '1 7'
    done
}

@test "flags survive faults, jumps and patches, and a function can fault at its first instruction" {
    [[ $(uname -m) == x86_64 ]] || skip 'the case is written for x86-64'
    for ENGINE in $(engines); do
        equal "$(sim -- sh -c "$CASES flags 0; $CASES flags 1")" '1 1 0 0 3 0 1 1 1 0 0 3 1 '
    done
}

@test "a signal reaches its handler from every kind of endless loop" {
    local kind
    for ENGINE in $(engines); do
        for kind in 0 1 2 3; do
            run "-$(kill -l USR1)" sim -- "$CASES" loop-until-handled $kind
        done
    done
}

# has_computed PID: for half a second, and so is well past its start
has_computed() {
    awk '{ exit $14 < 50 }' "/proc/$1/stat"
}

@test "a program that is computing stops at SIGTSTP" {
    # shellcheck disable=SC2016
    local script='set -m; "$0" spin & echo $! >pid; read -r _ <gate; kill -KILL $!' pid
    for ENGINE in $(engines); do
        rm -f gate pid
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
    done
}

@test "more threads than Valgrind's usual 500 are all counted" {
    for ENGINE in $(engines); do
        sim -- "$HAZARDS" threads 700
        holds '.processes[0].threads | length == 701 and all(.own.instructions > 0)'
    done
}

@test "under Valgrind a program in another user namespace runs natively" {
    need_valgrind_engine
    unshare -U true || skip 'this user may not make namespaces'
    ENGINE=valgrind
    equal "$(sim -- unshare -U env echo ran)" ran
    holds '.processes[0].flags == ["not-simulated"]'
}

@test "under Valgrind a program of another user or with another root runs natively" {
    need_valgrind_engine
    ((EUID == 0)) || skip 'only root can change user or root'
    need_program setpriv
    mkdir jail
    echo 'int main(void) { return 7; }' | cc -static -xc -o jail/seven - || skip 'no static libc'
    ENGINE=valgrind
    equal "$(sim -- setpriv --reuid 65534 id -u)" 65534
    runs_natively 0 'another user'
    run -7 sim -- chroot jail /seven
    runs_natively 0 'other files'
}

@test "under Valgrind a long list of groups hides no difference in capabilities" {
    need_valgrind_engine
    ((EUID == 0)) || skip 'only root can set groups'
    need_program setpriv
    setpriv --groups "$(seq -s, 100000 102000)" "$PAPITREE" --sim-engine=valgrind -q --json run.json -- \
        setpriv --bounding-set -chown true
    runs_natively 0 'capabilities differ'
}

@test "a library is found through \$ORIGIN whatever the size of the environment" {
    need_program cc
    local size
    echo 'int seven(void) { return 7; }' | cc -shared -fPIC -xc -o libseven.so -
    # shellcheck disable=SC2016
    echo 'int seven(void); int main(void) { return seven() != 7; }' |
        cc -xc -o program - -L. -lseven -Wl,-rpath,'$ORIGIN'
    for ((size = 0; size < 4096; size += 512)); do
        echo "PADDING='$(printf '%*s' $size '')' ./program || exit"
    done >script
    for ENGINE in $(engines); do
        sim -- sh script
        holds '.processes | length == 9 and all(.flags == [])'
    done
}
