#!/usr/bin/env bats
# Programs that can't live under ptrace.
# shellcheck disable=SC2154,SC2016
load hazards

# sanitized COMPILER FLAG...: builds ./leaky, which leaks if it has an argument
sanitized() {
    echo '#include <stdlib.h>
        void *volatile kept;
        int main(int argc, char **argv) { for (int i = 1; i < 9 * argc - 8; i++) kept = malloc(99); }' >leaky.c
    "$@" -o leaky leaky.c && ./leaky
}

check_sanitized() {
    unset ASAN_OPTIONS LSAN_OPTIONS UBSAN_OPTIONS
    for source in $(sources); do
        run -0 traced "$source" -- sh -c './leaky; exit $?'
        holds '.processes[1].flags | index("released") != null and index("running") == null'
        run ! traced "$source" -- sh -c './leaky leak; exit $?'
        contains "$output" 'detected memory leaks'
    done
}

@test "with gcc's sanitizers a clean program passes and a leak is caught" {
    for flags in address leak 'address -static-libasan -s'; do
        # shellcheck disable=SC2086
        sanitized gcc -fsanitize=$flags || skip "gcc's sanitizers don't work here"
        check_sanitized
    done
}

@test "with clang's AddressSanitizer too" {
    sanitized clang -fsanitize=address || skip "clang's sanitizers don't work here"
    check_sanitized
}

@test "a preloaded sanitizer is noticed" {
    sanitized gcc -fsanitize=leak || skip "gcc's sanitizers don't work here"
    run -0 traced none -- env LD_PRELOAD="$(gcc -print-file-name=liblsan.so)" /bin/true
    equal "$(field '.processes[0].flags')" '["released"]'
}

@test "gdb and strace can trace their own children" {
    need_program gdb
    need_program strace
    for source in $(sources); do
        run -0 traced "$source" -- sh -c \
            "gdb -nx -batch -ex run --args $HAZARDS exit 7; strace -e trace=exit_group /bin/true; :"
        contains "$output" 'exited with code 07'
        contains "$output" 'exit_group(0)'
        equal "$(field '.processes[1:] | map(.flags | index("released") != null)')" '[true,true]'
    done
}

@test "papitree runs under papitree" {
    run -7 traced none -- "$PAPITREE" --source=none -q --json inner.json -- "$HAZARDS" chain 3
    equal "$(field '.processes | length' inner.json) $(field '.processes[0].exit.code')" '4 7'
}

@test "a released row counts its whole subtree, and its siblings stay traced" {
    need_perf_events
    for source in perf papi; do
        traced "$source" -e page-faults --release 'haz*' -- sh -c "$HAZARDS pages 2000 5000; /bin/true; :"
        equal "$(field '.processes | map(.flags)')" '[[],["released"],[]]'
        between 7000 "$(field '.processes[1].own["page-faults"]')" 7300
    done
}

@test "a glob that matched nothing gets a notice, and one that matched gets none" {
    traced none --release 'tru*' --release true --release 'no-such*' -- sh -c '/bin/true; :'
    equal "$(field '.notices | map(select(contains("--release")))')" \
        "[\"--release 'no-such*' matched no program that was started\"]"
}

@test "under sim a released program is not counted, rather than counted as 0" {
    need_sim
    traced sim --release '*/hazards' -- "$HAZARDS" exit 0
    equal "$(field '.processes[0] | [.own.instructions, .status.instructions.state]')" '[null,"not-counted"]'
}

@test "a glob matches a script's name, and --wait-all waits for a released daemon" {
    printf '#!/bin/sh\necho >ready; sleep 0.3; echo >finished\n' >job.sh
    chmod +x job.sh
    traced none --release job.sh --wait-all -- sh -c './job.sh & until [ -e ready ]; do :; done'
    [[ -e finished ]]
    equal "$(field '.processes | map(.flags)')" '[[],["released"]]'
}

# The folder of a test is closed to other users, so these get one of their own.
as_nobody() {
    ((EUID == 0)) || skip "only root can make another user's files"
    need_program setpriv
    shared=$(mktemp -d)
    chmod 777 "$shared"
    cp "$PAPITREE" "$HAZARDS" /usr/bin/id "$shared"
    cd "$shared" || return
    nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)
}

teardown() {
    [[ -z ${shared-} ]] || rm -rf "$shared"
}

@test "a set-uid program that lost its privilege is named" {
    as_nobody
    chown 65533 id
    chmod 4755 id
    [[ $("${nobody[@]}" ./id -u) == 65533 ]] || skip "set-uid has no effect in $shared"
    run -0 "${nobody[@]}" ./papitree --source=none --json run.json -- ./id -u
    equal "${lines[0]}" 65534
    holds '.notices | any(contains("/id ran without its set-uid"))'
}

@test "counting goes on through a set-uid exec, at which the kernel drops counters" {
    as_nobody
    chown 65533 hazards
    chmod 4755 hazards
    traced perf -- sh -c './hazards pages 2000 5000; :'
    between 2000 "$(field '.processes[1].own["page-faults"]')" 2200
}

@test "a program that we may not read is marked as not counted" {
    as_nobody
    chmod 711 hazards
    "${nobody[@]}" ./papitree -q -e page-faults true || skip "an ordinary user may not count here"
    "${nobody[@]}" ./papitree -q -e page-faults --json run.json -- sh -c './hazards pages 20 50; :'
    equal "$(field '.processes | map(.status["page-faults"].state)')" '[null,"partial","not-counted"]'
}
