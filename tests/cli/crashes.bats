#!/usr/bin/env bats
# The stack of a process that dies of a fault. Each case runs natively, and under each of the
# simulator's engines that is built, whose own frames must never show.
load helpers
load sim
load stacks

CRASHES=$WORKLOADS/crashes

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# crash none|ENGINE PROGRAM MODE: runs it as the second process of the tree
crash() {
    local option=--sim-engine=$1
    [[ $1 != none ]] || option=--source=none
    # shellcheck disable=SC2016
    "$PAPITREE" "$option" -o report --json run.json -- sh -c '"$0" "$1"; :' "$2" "$3" 2>/dev/null
}

# dies_in MODE PATTERN
dies_in() {
    local source
    for source in none $(engines); do
        cp "$CRASHES" crashes
        crash "$source" ./crashes "$1"
        matches "$source: $(crash_of 1)" "^$source: $2\$"
        equal "$(crash_of 0)" ''
    done
}

@test "SIGSEGV shows the faulting line and its callers under the row, without being asked" {
    dies_in segv 'writes_null outer main .* _start'
    matches "$(grep -A2 '─ .*crashes segv' report)" \
        "died in writes_null \(crashes.c:$(line_of crashes writes_null)\).*from outer \(crashes.c:"
}

@test "SIGABRT shows who called abort" {
    dies_in abort '.* abort aborts outer main .* _start'
}

@test "SIGBUS shows its stack" {
    dies_in bus 'reads_past_file outer main .* _start'
}

@test "SIGILL shows its stack" {
    dies_in ill 'runs_nonsense outer main .* _start'
}

@test "SIGFPE shows its stack" {
    dies_in fpe '.* raises_fpe outer main .* _start'
}

@test "a call through a null pointer shows the caller" {
    dies_in null-call '0x0 calls_null outer main .* _start'
}

@test "the stack is that of the thread that faulted" {
    dies_in thread 'writes_null crashing_thread .*'
}

@test "a process that handles the signal and lives shows no stack" {
    dies_in survive ''
}

@test "a handler that aborts shows the fault that it was handling" {
    dies_in handler '.* abort gives_up \[signal\] writes_null aborts_in_handler outer main .* _start'
}

@test "endless recursion gives a short stack and one line of it in the report" {
    dies_in overflow '(overflows )+\[truncated\]'
    crash none "$CRASHES" overflow
    between 1 "$(grep -c overflows report)" 2
    matches "$(<report)" 'overflows \(crashes.c:[0-9]+\), 12[0-9] times'
}

@test "a smashed stack ends where the damage begins" {
    dies_in smash 'writes_null fills smashes \[truncated\]'
}

@test "a deleted binary's crash is shown, with its names or shortened" {
    dies_in deleted '(writes_null deletes_itself outer main .*|crashes\+0x[0-9a-f]+ \[truncated\])'
}

@test "a stripped binary's crash has the offset that addr2line wants" {
    build crashes whole -g -fPIE -pie
    strip -o bare whole
    crash none ./bare segv
    equal "$(addr2line -se whole "$(field '.processes[1].crash[0].function | ltrimstr("bare+")')")" \
        "crashes.c:$(line_of crashes writes_null)"
}

@test "a process that another signal kills shows no stack" {
    "$PAPITREE" --source=none -q --json run.json -- sh -c 'sh -c "kill -TERM \$\$"; :'
    holds '.processes[1].exit.signal == 15'
    equal "$(crash_of 1)" ''
}

@test "a saved run keeps the crash" {
    crash none "$CRASHES" segv
    "$PAPITREE" --load run.json -o loaded
    contains "$(<loaded)" 'died in writes_null'
    diff report loaded
}

@test "a 32-bit program's crash shows no stack rather than a wrong one" {
    cc -m32 -nostdlib -static -o narrow -xc - <<<'void _start(void) { *(volatile int *)0 = 1; }' ||
        skip "there is no 32-bit compiler"
    crash none ./narrow segv
    [[ $(field '.processes[1].execs | length') == 1 ]] || skip "this kernel runs no 32-bit programs"
    holds '.processes[1].exit.signal == 11'
    equal "$(crash_of 1)" ''
}

@test "a crash has lines in the C library where its debug file is installed" {
    local id
    crash none "$CRASHES" abort
    local frame='.processes[1].crash[] | select(.function == "abort")'
    id=$(readelf -n "$(field "$frame | .object")" | sed -nE 's/.*Build ID: (..)(.*)/\1\/\2/p')
    [[ -e /usr/lib/debug/.build-id/$id.debug ]] || skip "the C library's debug file is not installed"
    holds "$frame | (.file | endswith(\"abort.c\")) and .line > 0"
}
