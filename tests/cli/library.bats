# libpapitree, as its users see it. What needs the whole machine is in tests/emulated/library.bats.
load helpers

HOST=$BUILD/tests/library/host

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need_perf_events
}

sanitized() {
    nm "$HOST" | grep -q __asan_init
}

with_fake_pmu() {
    LD_PRELOAD=$BUILD/tests/fake-pmu.so ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 "$@"
}

# faults COUNT TOUCHED: besides the touched pages, stacks and code fault, more so under a sanitizer
faults() {
    between "$2" "$1" "$2 + 900"
}

@test "a thread's meter leaves out other threads and children" {
    faults "$("$HOST" thread)" 16000
}

@test "a tree's meter has older threads, their children and new threads, once each" {
    faults "$("$HOST" tree)" $((2000 + 4000 + 8000 + 16000))
}

@test "threads that are born while a tree's meter starts are not counted twice" {
    local state count most=64900
    # Each thread has a few faults of its own, and dozens under a sanitizer.
    ! sanitized || most=72000
    for _ in 1 2 3 4 5; do
        read -r state count < <("$HOST" births)
        # One thread can be inside clone throughout.
        between "$([[ $state == exact ]] && echo 63000 || echo 0)" "$count" "$most"
    done
}

@test "threads that die while a tree's meter starts cost it nothing" {
    "$HOST" deaths page-faults,minor-faults
}

@test "a meter has no figure before it starts, keeps it once stopped, and restarts from zero" {
    run -0 "$HOST" life
    equal "${lines[0]}" "unstarted not-counted nan coverage 0: the meter has taken no reading"
    faults "$(awk '/^stopped exact/ { print $3 }' <<<"$output")" 1000
    equal "${lines[2]}" "unknown not-counted nan coverage 0: the meter has no such event or rate"
    faults "$(awk '/^restarted exact/ { print $3 }' <<<"$output")" 4000
}

@test "a meter has the program's recipes and rates" {
    run -0 with_fake_pmu "$HOST" everything cache
    # The fake counts 1,000 loads and 100, 40 and 10 misses for each page fault.
    contains "$output" $'l1d-hit exact 0.9\nl2-hit exact 0.6\nllc-hit exact 0.75\n'
    contains "$output" "recipe Intel retired loads"
    faults "$(awk '/^l1d-misses/ { print $3 / 100 }' <<<"$output")" 4000
}

@test "events that took turns on the counters are estimated, and so are their rates" {
    FAKE_PMU_COUNTERS=2 run -0 with_fake_pmu "$HOST" everything cache,branches,branch-misses
    near "$(awk '/^l1d-hit estimated/ { print $3 }' <<<"$output")" 0.9 1
    # There are at least two groups, in equal turns.
    between 0.1 "$(awk '/^l1d-hit estimated/ { print $5 }' <<<"$output")" 0.51
}

@test "the pipeline example gives three hit rates, or the reason why the machine has none" {
    run -0 with_fake_pmu "$BUILD/examples/pipeline" 'seq 1000 | sort | wc -l'
    equal "$output" $'1000\nl1d-hit 90.0%\nl2-hit 60.0%\nllc-hit 75.0%'
    FAKE_PMU_ERRNO=2 run -1 with_fake_pmu "$BUILD/examples/pipeline" true
    contains "$output" "cannot count cache events"
}

@test "a host's own PAPI and a meter count side by side, and outlive each other" {
    local by_papi by_meter after_shutdown
    with_fake_pmu "$HOST" papi perf::PAGE-FAULTS >rounds
    equal "$(wc -l <rounds)" 3
    while read -r by_papi by_meter after_shutdown; do
        faults "$by_papi" 3000
        faults "$by_meter" 2000
        faults "$after_shutdown" 1000
    done <rounds
}

@test "an unknown event or CPU is an error that names it, and the library prints nothing" {
    run -1 "$HOST" everything page-faults,no-such-event
    equal "${#lines[@]}" 1
    contains "$output" no-such-event
    run -1 "$HOST" everything PAPI_TOT_INS
    contains "$output" "'PAPI_TOT_INS': PAPI's presets are not available"
    CPU=99999 run -1 "$HOST" machine
    equal "$output" "CPU 99999 is offline or does not exist"
}

@test "1,000 opens leave no descriptor and no memory behind" {
    local checker=()
    sanitized || need_program valgrind
    # Some builds of libpfm4 hold a cache by a pointer into its middle, which is "possibly lost".
    sanitized || checker=(valgrind -q --leak-check=full --error-exitcode=9
        '--show-leak-kinds=definite,indirect' '--errors-for-leak-kinds=definite,indirect')
    run -0 "${checker[@]}" "$HOST" reopen
    equal "$output" "0 descriptors left open"
}

@test "eight threads can open and close meters at once" {
    run -0 "$HOST" threads page-faults,perf::MINOR-FAULTS
    equal "$output" "0 descriptors left open"
}

@test "both libraries export only papitree_ names, the same as the header's" {
    local declared
    declared=$(grep -oP '^\S.*\b\Kpapitree_\w+(?=\()' "$ROOT/include/papitree.h" | sort)
    equal "$(nm -gj --defined-only "$BUILD/libpapitree.a" | grep -v -e : -e '^$' | sort)" "$declared"
    equal "$(nm -Dj --defined-only "$BUILD/libpapitree.so" | sort)" "$declared"
    contains "$(readelf -d "$BUILD/libpapitree.so")" "soname: [libpapitree.so.0]"
}

@test "the library calls nothing that prints, exits or belongs to PAPI" {
    nm -Dju "$BUILD/libpapitree.so" >imports
    contains "$(<imports)" pfm_initialize
    run -1 grep -E '^(PAPI_|(_?exit|abort|puts|perror|stdout|stderr|(__)?printf(_chk)?|sigaction|signal|pfm_terminate)\b)' imports
}

@test "the periodic example, on the shared library, sees each step's pages" {
    local flags=() step
    need_program cc
    ! sanitized || skip "a sanitized library needs its compiler's runtime in the program"
    flags=(-idirafter "$ROOT/include" -L"$BUILD" -lpapitree "-Wl,-rpath,$BUILD")
    cc -Wall -Werror -o periodic "$ROOT/examples/periodic.c" "${flags[@]}"
    run -0 ./periodic
    for step in 1 2 3; do
        [[ ${lines[step - 1]} =~ ^step\ $step:\ page-faults\ ([0-9]+),\ so\ far\ ([0-9]+)$ ]]
        faults "${BASH_REMATCH[1]}" $((1000 * step))
        faults "${BASH_REMATCH[2]}" $((1000 * step * (step + 1) / 2))
    done
}

@test "the header is strict C99 and C++, and so is the manual's example" {
    need_program g++
    sed -n '/^```c$/,/^```$/{/^```/!p}' "$ROOT/docs/library.md" >manual.c
    cc -std=c99 -pedantic -Wall -Wextra -Werror -idirafter "$ROOT/include" -c manual.c
    g++ -std=c++11 -pedantic -Wall -Wextra -Werror -idirafter "$ROOT/include" -c manual.c
    contains "$(nm -uj manual.o)" $'\npapitree_open\n'
}
