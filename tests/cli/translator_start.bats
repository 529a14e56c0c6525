#!/usr/bin/env bats
# Where the translator starts, and what is used where it can't.
load helpers
load sim
load translator

NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# refusing WHAT [OPTION]... -- COMMAND...: see tests/workloads/refuse.c. Saves run.json and `said`.
refusing() {
    "$WORKLOADS/refuse" "$1" "$PAPITREE" --json run.json "${@:2}" 2>said
}

need_root() {
    ((EUID == 0)) || skip 'only root can change user or root'
    need_program setpriv
}

need_namespaces() {
    unshare -Urpfm true || skip 'this user may not make namespaces'
}

# returns STATUS FILE: builds a program that needs no other file
returns() {
    need_program cc
    echo "int main(void) { return $1; }" | cc -static -xc -o "$2" - || skip 'no static libc'
}

# The inodes of the simulator's memfds in a file of maps.
memfds() {
    awk '/memfd:papitree-/ { print $5 }' "$1" | sort -u
}

@test "where the translator can't start, the Valgrind engine counts and a notice says why" {
    need_valgrind_engine
    local refusal
    for refusal in 'gs:ARCH_SET_GS' 'write-seal:shared memory'; do
        refusing "${refusal%:*}" --source=sim -- "$HAZARDS" exit 0
        equal "$(field .sim_engine)" valgrind
        all_simulated
        contains "$(head -1 said)" "${refusal#*:}"
        contains "$(head -1 said)" 'the Valgrind engine is used instead'
    done
}

@test "an engine that was named is an error where it can't start, and the command does not run" {
    ! grep -q __asan_init "$PAPITREE" || skip 'AddressSanitizer needs sigaltstack'
    run -125 refusing gs --sim-engine=translator -- touch ran
    contains "$(<said)" ARCH_SET_GS
    run -125 refusing signal-stack --sim-engine=translator -- touch ran
    contains "$(<said)" 'cannot simulate a trial program: the simulator could not start in it'
    run -125 refusing gs --data -- touch ran
    contains "$(<said)" ARCH_SET_GS
    [[ ! -e ran ]]
}

@test "where no engine starts, the run reports time and memory, and never says that it simulates" {
    FAKE_PMU_CPU=no-pmu PAPITREE=$FAKE_PMU run -7 refusing memfd -- "$HAZARDS" exit 7
    equal "$(field .source)" none
    contains "$(<said)" "cannot make the simulator's shared memory"
    lacks "$(<said)" 'are simulated'
}

@test "a program in which the runtime can't start runs natively, with nothing of it left" {
    ! grep -q __asan_init "$PAPITREE" || skip 'AddressSanitizer needs sigaltstack'
    cp "$PAPITREE" untried # away from libexec, where the trial program is
    PAPITREE=./untried refusing signal-stack --source=sim -- cat /proc/self/maps >maps
    equal "$(wc -l <maps)" "$(cat /proc/self/maps /dev/null | wc -l)"
    equal "$(memfds maps)" ''
    contains "$(<said)" 'the simulator could not start in it'
}

@test "both engines start where /proc/PID/mem can't write to code" {
    for ENGINE in $(engines); do
        refusing proc-mem --sim-engine="$ENGINE" -- env "$HAZARDS" exit 0
        all_simulated
    done
}

@test "under any low limit on descriptors, a run that says it simulates has counts" {
    local limit simulated=0
    for limit in 8 10 12 14 16 18 24; do
        rm -f run.json
        (exec 3>&- 4>&- && ulimit -n $limit && sim -- "$HAZARDS" exit 0) 2>/dev/null || continue
        all_simulated
        simulated=$((simulated + 1))
    done
    between 1 $simulated 7
}

@test "more notices than 32 are all kept" {
    local name
    for name in p{1..34}; do ln -s "$FAITHFUL" "$name"; done
    # shellcheck disable=SC2016
    sim -- sh -c 'for name in p*; do "./$name" own-gs || :; done' >/dev/null
    holds '[.notices[] | select(test("^p[0-9]+ left the simulator"))] | length == 34'
}

@test "without ptrace the error says so, and nothing says that the caches are simulated" {
    export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 # LeakSanitizer needs ptrace
    FAKE_PMU_CPU=no-pmu PAPITREE=$FAKE_PMU run -125 refusing ptrace -- true
    contains "$(<said)" 'there is no ptrace here'
    lacks "$(<said)" simulated
    run "$WORKLOADS/refuse" ptrace "$PAPITREE" --doctor --source=none
    contains "$(tr -s ' ' <<<"$output")" 'trace a command no:'
}

@test "under qemu-user the error gives the way out" {
    need_program qemu-x86_64
    ! grep -q __asan_init "$PAPITREE" || skip "a sanitizer's shadow memory does not fit in there"
    run -125 qemu-x86_64 "$PAPITREE" --source=sim -- /bin/true
    contains "$output" "for the machine's own architecture"
}

@test "under gVisor a command gets cache figures" {
    need_root
    need_program runsc
    need_valgrind_engine
    ! grep -q __asan_init "$PAPITREE" || skip "a sanitizer's shadow memory does not fit in there"
    local sandbox=(runsc --network=none --ignore-cgroups --root="$PWD/state" 'do')
    "${sandbox[@]}" true || skip 'gVisor does not run here'
    "${sandbox[@]}" "$PAPITREE" --source=sim -q --json /dev/stdout -- "$HAZARDS" fanout 1 | cat >run.json
    holds '.processes | length == 2'
    all_simulated
}

@test "a program that is bind-mounted over another is the one that runs" {
    need_namespaces
    returns 1 one
    returns 2 two
    local alone=-Urm
    ((EUID != 0)) || alone=-m
    run -2 sim -- unshare $alone sh -c 'mount --bind two one && ./one'
    holds '.processes[-1] | .flags == [] and .own.instructions > 0'
}

@test "a program of another user is simulated, with its threads and children, and counts the same" {
    need_root
    need_program runuser
    local script="seq 20000 | sort -n --parallel=2 -S 100K -T /tmp | tail -1; ls /proc/self/fd" own
    sim -- sh -c "$script" >/dev/null
    own=$(field '.processes[] | select(.argv[0] == "seq").own.instructions')
    same_as_native runuser -u nobody -- sh -c "$script"
    all_simulated
    near "$(field '.processes[] | select(.argv[0] == "seq").own.instructions')" "$own" 2
    sim -- "${NOBODY[@]}" /proc/self/fd/4 threads 20 4<"$HAZARDS"
    holds '.processes[0].threads | length == 21 and all(.own.instructions > 0)'
}

@test "programs share the simulator's memory only with those of the same user" {
    need_root
    sim -- sh -c "cat /proc/self/maps >root; ${NOBODY[*]} cat /proc/self/maps >first
        ${NOBODY[*]} cat /proc/self/maps >second"
    equal "$(memfds first | wc -l)" 3
    equal "$(memfds first)" "$(memfds second)"
    equal "$(comm -12 <(memfds root) <(memfds first))" ''
}

@test "the thread that serves another user has that user's access, and no capabilities" {
    need_root
    # shellcheck disable=SC2016
    sim -- sh -c "${NOBODY[*]} true"'; grep -hE "^(Uid|CapPrm)" /proc/$PPID/task/*/status' | paste - - >threads
    equal "$(grep -v $'\t0\t0\t0\t0' threads)" $'Uid:\t0\t65534\t0\t65534\tCapPrm:\t0000000000000000'
}

@test "programs in other namespaces are simulated, and papitree keeps memory for only a few" {
    need_namespaces
    # shellcheck disable=SC2016
    sim -- sh -c 'for _ in $(seq 12); do unshare -Urpf "$0" fanout 1 & done; wait
        ls -l /proc/$PPID/fd | grep -c papitree-code' "$HAZARDS" >caches
    all_simulated
    between 2 "$(<caches)" 9
}

@test "a program with another root, or fewer capabilities, is simulated" {
    need_root
    mkdir jail
    returns 7 jail/seven
    run -7 sim -- chroot jail /seven
    all_simulated
    run -7 sim -- setpriv --bounding-set -chown jail/seven
    all_simulated
}

@test "a papitree with file capabilities simulates" {
    need_root
    need_program setcap
    cp "$PAPITREE" capable
    setcap cap_perfmon=ep capable || skip 'this file system has no file capabilities'
    ! grep -q __asan_init capable || skip 'LeakSanitizer needs a process that it can trace'
    "${NOBODY[@]}" /proc/self/fd/4 --source=sim -q --json - -- sh -c 'grep CapEff /proc/$PPID/status >&2' \
        4<capable >run.json 2>capabilities
    lacks "$(<capabilities)" 0000000000000000
    all_simulated
}

@test "where the memfds can't be handed over, the program runs natively and the notice has a remedy" {
    need_root
    equal "$(refusing pidfd-getfd --source=sim -- "${NOBODY[@]}" id -u)" 65534
    runs_natively 0 'run papitree with the same, or allow pidfd_getfd'
    equal "$(refusing socketpair --source=sim -- "${NOBODY[@]}" ls /proc/self/fd)" "$(ls /proc/self/fd)"
    contains "$(<said)" 'the simulator could not start in it'
    setpriv --bounding-set -sys_ptrace "$PAPITREE" --source=sim -q --json run.json -- "${NOBODY[@]}" true
    runs_natively 0 'with CAP_SYS_PTRACE'
}
