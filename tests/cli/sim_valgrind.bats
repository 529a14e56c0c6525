#!/usr/bin/env bats
# The Valgrind engine: its shared translations, and what it can't run. The reference tool, which
# some of these compare it with, shares no translation.
load helpers
load sim

setup() {
    need_valgrind_engine
    export ENGINE=valgrind
    cd "$BATS_TEST_TMPDIR" || return
}

# For a script that papitree runs: `used` prints the first word of the store of translations, which
# is how many bytes have been asked of it.
# shellcheck disable=SC2016
USED='store=$(find /proc/$PPID/fd -lname "*papitree-translations*")
      used() { od -An -N8 -tu8 "$store"; }'

# counts_of PAPITREE COMMAND...: the output, and every row's counts
counts_of() {
    env -i PATH="$PATH" "$1" --sim-engine=valgrind -q --json run.json -e cache -- "${@:2}"
    field '.processes[1:][].execs[].own'
}

# as_reference COMMAND...
as_reference() {
    local expected
    expected=$(counts_of "$BUILD/tests/sim-reference/papitree" "$@")
    contains "$expected" '"instructions":'
    equal "$(counts_of "$PAPITREE" "$@")" "$expected"
}

@test "counts and output equal those of a tool that shares no translation" {
    seq 3000 >in
    as_reference sh -c 'for round in 1 2; do gzip -nc in >zipped; md5sum zipped; seq 1 0.25 2; done'
}

@test "different programs at one address each run their own code" {
    need_program cc
    local value
    for value in 11 22; do
        echo "int main(void) { return $value; }" | cc -O2 -no-pie -xc -o "return$value" -
    done
    # shellcheck disable=SC2016
    local script='for value in 11 22 11; do cp return$value program; ./program; echo $?; done'
    equal "$(sim -- sh -c "$script" | xargs)" '11 22 11'
}

@test "code that is generated or rewritten at run time takes effect, in its own process only" {
    as_reference sh -c "$CASES rewrite 1; $CASES rewrite 5; :"
    equal "$(sim -- sh -c "$CASES rewrite 1; $CASES rewrite 5" | xargs)" \
        '100 1 2 1 2 1 2 100 5 6 5 6 5 6'
}

@test "a full store changes no count" {
    seq 3000 >in
    # The store has 2 GiB, less 2 MiB for its hash table. The first word leaves 64 KiB of that.
    local capacity=$(((2 << 30) - (2 << 20)))
    # shellcheck disable=SC2016
    local script=$USED'
        printf "$1" | dd conv=notrunc status=none of="$store"
        gzip -nc in >zipped; tac in >turned; used >used'
    local options=(--sim-only gzip --sim-only tac -- sh -c "$script" sh)
    local rows='[.processes[].execs[].own | select(.instructions)]'
    sim "${options[@]}" '\0\0\0\0'
    between 1 "$(<used)" $((capacity / 2))
    field "$rows" >roomy
    sim "${options[@]}" '\0\0\337\177'
    between $((capacity + 1)) "$(<used)" 1e10
    equal "$(field "$rows")" "$(<roomy)"
    holds "$rows | length == 2"
}

@test "programs that are killed while they translate spoil nothing for the next" {
    seq 3000 >in
    mkfifo never
    # Each program is killed as soon as it has begun to add to the store.
    # shellcheck disable=SC2016
    local script=$USED'
        for program in sort tac; do
            before=$(used)
            $program never & until [ "$(used)" -gt "$before" ]; do :; done
            kill -KILL $!; wait $!; echo $? >>statuses
        done
        used >before; sort -rn in; used >after'
    equal "$(sim --sim-only sort --sim-only tac -- sh -c "$script" 2>/dev/null)" "$(sort -rn in)"
    equal "$(xargs <statuses)" '137 137'
    between $(($(<before) + 1)) "$(<after)" 1e10
}

@test "a command outlives a killed papitree unharmed, and nothing is left behind" {
    mkdir temporary
    mkfifo gate
    TMPDIR=$PWD/temporary "$PAPITREE" --sim-engine=valgrind -q -- \
        sh -c 'echo >started; read -r _ <gate; (seq 3 | sort -r); echo done' >out 3>&- &
    eventually test -e started
    local mapped
    mapped=$(readlink /proc/$!/fd/* | grep papitree- | sort | xargs)
    kill -KILL $!
    wait $! || true
    echo >gate
    eventually grep -q 'done' out
    equal "$(xargs <out)" '3 2 1 done'
    equal "$mapped" '/memfd:papitree-counts (deleted) /memfd:papitree-translations (deleted)'
    equal "$(ls -A temporary)" ''
}

@test "a process that changes user can no longer write the others' code" {
    ((EUID == 0)) || skip 'only root can change user'
    equal "$(sim -- "$CASES" change-user 65534)" 10
    equal "$(sim -- "$CASES" change-user 0)" 11
}

@test "a crash prints nothing of Valgrind's and leaves no file" {
    ulimit -Sc "$(ulimit -Hc)"
    run -139 sim -- "$HAZARDS" segv
    equal "$output" ''
    run -134 sim -- sh -c 'kill -ABRT $$'
    equal "$output$(ls)" run.json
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

@test "if the simulator cannot be started, the program runs natively" {
    local tool=("$BUILD"/libexec/papitree/sim-*-linux)
    install -D "$PAPITREE" broken/papitree
    install -D /dev/null "broken/libexec/papitree/${tool[0]##*/}"
    equal "$(SIMULATOR=broken/papitree sim -- "$HAZARDS" args one two)" 'args=2 bytes=6'
    runs_natively 0 'Exec format error'
}

@test "without its tool papitree says what is missing" {
    mkdir -p far/away
    cp "$PAPITREE" far/away
    SIMULATOR=far/away/papitree run -125 sim -- true
    contains "$output" 'is not installed'
}

@test "--data is refused, with the way out" {
    run -125 sim --data -- touch ran
    contains "$output" '--sim-engine=translator'
    [[ ! -e ran ]]
}
