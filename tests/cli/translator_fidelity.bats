#!/usr/bin/env bats
# Differential tests: whatever a program does natively, it does under the translator.
load helpers
load sim
load translator

@test "the CPU's arithmetic and features, system calls and /proc are the real ones" {
    probes_match cpu
}

@test "any layout of memory works, and so do switched and deep stacks" {
    probes_match memory
}

@test "code that changes is run as it now is" {
    probes_match code
}

@test "handlers get the frames, masks and order that the kernel gives" {
    probes_match signals
}

@test "threads and children of every kind work" {
    probes_match tasks
}

@test "a program that crashes dies of the same signal" {
    probes_match crashes
}

@test "all of that holds with --data, which adds code to every call" {
    local probe
    for probe in switched-stacks deep-calls next-instruction stack-overflow children threads-under-signals; do
        equal "$(sim --data -- "$FAITHFUL" $probe)" "$("$FAITHFUL" $probe)"
        all_simulated
    done
}

@test "random instruction sequences leave the same registers, flags and memory" {
    local place
    for place in low high writable; do
        same_when_light "$WORKLOADS/random_code" plain $place 1 150
        same_as_native "$WORKLOADS/random_code" plain $place 1 150
        all_simulated
    done
}

@test "a fault or trap at any instruction shows its handler the same context" {
    local place
    for place in low high writable; do
        same_when_light "$WORKLOADS/random_code" faults $place 1001 40
        same_as_native "$WORKLOADS/random_code" faults $place 1001 40
        all_simulated
    done
}

@test "a signal at any moment shows a context that single-stepping has seen, and changes nothing" {
    local place
    for place in high writable; do
        run -0 sim -- "$WORKLOADS/random_code" signals $place 2001 4
        equal "$(grep -c ', 0 wrong results, 0 impossible contexts' <<<"$output")" 4
        holds '.processes[0].flags == []'
    done
}

@test "C++ exceptions unwind through translated code" {
    need_program c++
    c++ -O2 -xc++ -o thrower - <<'END'
#include <cstdio>
struct Noisy { int n; ~Noisy() { if (n % 50 == 0) std::printf("%d ", n); } };
__attribute__((noinline)) void descend(int n) { Noisy noisy{n}; if (n == 0) throw 7; descend(n - 1); }
int main() { for (int i = 0; i < 20; i++) try { descend(i * 10); } catch (int e) { std::printf("%d\n", e); } }
END
    same_as_native ./thrower
    all_simulated
}

@test "static programs, and those that are deleted or rebuilt in place, run as they are" {
    local value
    for value in 1 2; do
        echo "int main(void) { return $value; }" | cc -static -xc -o "returns-$value" - || skip 'no static libc'
    done
    # shellcheck disable=SC2016
    same_as_native sh -c 'for n in 1 2 1; do cat returns-$n >program; chmod +x program; ./program; echo $?; done
        exec 5<program; rm program; /proc/self/fd/5; echo $?'
    all_simulated
}

@test "the core file of a simulated crash has the program's own stack, and none of the code cache" {
    need_program gdb
    [[ $(</proc/sys/kernel/core_pattern) == core* ]] || skip 'core files go elsewhere on this machine'
    cat >crash.c <<'END'
__attribute__((noinline)) void inner(volatile int *p) { *p = 1; }
__attribute__((noinline)) int outer(void) { inner(0); return 2; }
int main(void) { return outer() + 1; }
END
    cc -g -o crash crash.c
    [[ $(ulimit -Hc) == unlimited ]] || skip 'the hard limit may forbid core files'
    run -139 sim -- sh -c 'ulimit -Sc unlimited; exec ./crash'
    run -0 gdb -q -batch -ex bt ./crash core*
    equal "$(grep -oE '(inner|outer|main) \(' <<<"$output" | uniq | xargs)" 'inner ( outer ( main ('
    between 0 "$(cat core* | wc -c)" 100e6
}
