#!/usr/bin/env bats
# The reference simulator shares no translation, skips no access and keeps VEX's own host code.
load helpers
load sim

# counts_of PAPITREE COMMAND...: the output, and every row's counts
counts_of() {
    env -i PATH="$PATH" "$1" --source=sim -q --json run.json -e cache -- "${@:2}"
    field '.processes[1:][].execs[].own'
}

# as_reference COMMAND...
as_reference() {
    local expected
    expected=$(counts_of "$BUILD/tests/sim-reference/papitree" "$@")
    contains "$expected" '"instructions":'
    equal "$(counts_of "$PAPITREE" "$@")" "$expected"
}

@test "counts and output equal those of a simulator that takes no shortcut" {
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
    need_program cc
    echo 'int f(int *p) { return *p; }' >small.c
    local compile=(sh -c 'cc -O2 -S small.c; gzip -nc small.s >zipped; tac small.s >turned; md5sum turned; :')
    ulimit -Sf $((4 << 20))
    counts_of "$PAPITREE" "${compile[@]}" | tail -n 3 >roomy
    # The store keeps within the limit, which the compiler's translations alone exceed.
    ulimit -Sf $((11 << 10))
    equal "$(counts_of "$PAPITREE" "${compile[@]}" | tail -n 3)" "$(<roomy)"
    holds 'all(.processes[]; .flags == [])'
}

@test "programs that are killed while they translate spoil nothing for the next" {
    seq 3000 >in
    # shellcheck disable=SC2016
    local script='for delay in 1 2 3 4 5 6 7 8; do timeout -s KILL 0.0$delay sort -R in; done >/dev/null
                  exec sort -rn in'
    equal "$(sim -- sh -c "$script" 2>/dev/null)" "$(sort -rn in)"
}

@test "a command outlives a killed papitree unharmed, and nothing is left behind" {
    mkdir temporary
    mkfifo gate
    TMPDIR=$PWD/temporary "$PAPITREE" --source=sim -q -- \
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
