#!/usr/bin/env bats
# --breakdown under the translator. The constants are those of docs/model.md.
# shellcheck disable=SC2016
load helpers
load sim
load translator

SLOWDOWNS=$WORKLOADS/slowdowns
PARTS='("work", "miss", "branch", "code", "kernel") + "-cost"'

setup() {
    need_translator
    cd "$BATS_TEST_TMPDIR" || return
    ulimit -Sc 0
}

# Every set of counts in the run: of processes, threads, execs, regions and functions.
sums_are_exact() {
    holds "[.. | objects | select(has(\"estimated-cycles\") and has(\"work-cost\"))] |
        length > 0 and all(.[\"estimated-cycles\"] == ([.[$PARTS]] | add))"
}

# run_loop < CODE: runs it 10,000 times in a program without libc, where rbx points at zeroes
run_loop() {
    cc -nostdlib -static -xassembler -o program - <<END
        .intel_syntax noprefix
        .globl _start
_start: lea rbx, [rip + area]
        mov r12d, 10000
9:      $(cat)
        dec r12d
        jnz 9b
        mov eax, 231
        xor edi, edi
        syscall
        .bss
        .balign 4096
area:   .skip 1 << 26
END
    sim --breakdown -- ./program
}

# each EVENT EXPECTED: in a round of that loop
each() {
    equal "$1: $(field ".totals[\"$1\"] / 10000 | round")" "$1: $2"
}

# The same for kernel-cost, without that of the exec.
each_kernel_cost() {
    equal "$(field '(.totals["kernel-cost"] - 800000) / 10000 | round')" "$1"
}

@test "work goes by the core's width, or by a chain, or by a slow instruction" {
    run_loop <<<'.rept 39; lea eax, [rbx + 1]; .endr'
    each work-cost 10
    each branches 1
    each branch-cost 0
    run_loop <<<'.rept 10; imul rax, rax; .endr'
    each work-cost 30
    run_loop <<<'lock inc qword ptr [rbx]; pause'
    each work-cost $((18 + 64 + 1))
    each pauses 1
    run_loop <<<'mov rdi, rbx; mov ecx, 4096; rep stosb'
    each work-cost $((1 + 24 + 4096 / 64 + 1))
}

@test "a system call costs its entry and the bytes that it copies" {
    run_loop <<<'mov eax, 39; syscall'
    equal "$(field '.totals["system-calls"]')" 10001
    each_kernel_cost 400
    run_loop <<<'xor eax, eax; xor edi, edi; mov rsi, rbx; mov edx, 1000; syscall'
    sim --breakdown -- ./program </dev/zero
    each_kernel_cost $((800 + 1000 / 2))
}

@test "a page faults at its first touch, by the program or the kernel, and after it was given back" {
    run_loop <<<'inc byte ptr [rbx]; inc byte ptr [rbx + 64]; add rbx, 4096'
    each_kernel_cost 2500
    run_loop <<<'xor eax, eax; xor edi, edi; mov rsi, rbx; mov edx, 2; syscall; add rbx, 4096'
    sim --breakdown -- ./program </dev/zero
    each_kernel_cost $((800 + 1 + 2500))
    sim --breakdown -- "$SLOWDOWNS" faults slow 5
    near "$(field '.processes[1].own["kernel-cost"]')" $((100 * (64 + 1) * 2500)) 2
}

@test "each slowdown raises the estimate, and its own part the most" {
    local name part
    while read -r name part; do
        sim --breakdown -- "$SLOWDOWNS" "$name" fast 2
        mv run.json fast.json
        sim --breakdown -- "$SLOWDOWNS" "$name" slow 2
        equal "$name $(jq -rs "map(.processes[1].own) as [\$fast, \$slow] |
            select(\$slow[\"estimated-cycles\"] >= 1.3 * \$fast[\"estimated-cycles\"]) |
            [$PARTS] | max_by(\$slow[.] - \$fast[.])" fast.json run.json)" "$name $part"
    done < <("$SLOWDOWNS")
    equal "$(field '.processes[1].own["l1i-misses"] / 1000 | floor')" 200
}

@test "the data counts are the same with it, and every count is the same with any vectors" {
    run_loop <<'END'
        imul r13d, r13d, 1664525
        add r13d, 1013904223
        js 1f
        mov eax, r13d
        shr eax, 7
        inc dword ptr [rbx + rax]
1:      nop
END
    local first
    first=$(field .totals)
    near "$(field '.totals["branch-misses"]')" 5000 5
    sim -- ./program
    holds ".totals[\"l2-misses\"] > 100 and $first + .totals == $first"
    GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2,-AVX512F sim --breakdown -- ./program
    equal "$(field .totals)" "$first"
}

@test "one of its events is enough for a limit, which fails a slowdown that misses no more" {
    sim -e instructions,miss-cost,estimated-cycles -- "$SLOWDOWNS" branches fast 5
    mv run.json fast.json
    sim -e instructions,miss-cost,estimated-cycles -- "$SLOWDOWNS" branches slow 5
    "$PAPITREE" --compare fast.json run.json --fail-above miss-cost=5% --fail-above instructions=5%
    run -1 "$PAPITREE" --compare fast.json run.json --fail-above estimated-cycles=5%
    contains "$output" 'estimated-cycles'
}

@test "threads, execs and regions have their own parts" {
    sim --breakdown --threads -- "$WORKLOADS/regions" +pages 1000 -pages thread +loads loads=100000 -loads 'done' exec
    sums_are_exact
    near "$(field '.processes[0].regions[] | select(.name == "pages").own["kernel-cost"]')" $((1000 * 2500)) 2
    near "$(field '.processes[0].regions[] | select(.name == "loads").own.branches')" 100000 2
    holds '.processes[0] | .own["estimated-cycles"] == ([.threads[].own["estimated-cycles"]] | add)'
}

# own FUNCTION EVENT: in the job's process
own() {
    field ".processes[1].functions[] | select(.function == \"$1\").own[\"$2\"]"
}

@test "each function has its own parts, and they add up to the process's" {
    sim --breakdown --stacks -- "$SLOWDOWNS" indirect slow 2
    sums_are_exact
    holds 'all(.processes[]; . as $p | all(.own | keys[];
        . as $event | $p.own[$event] == ([$p.functions[].own[$event]] | add)))'
    near "$(own indirect branch-misses)" $((300000 * 3 / 4)) 2
    # An indirect call that ends a batch is judged in the next, and so in its callee.
    between 0 "$(own flip branch-misses)" 500
    equal "$(own flip branches)" "$(field '.processes[1].functions[] | select(.function == "flip").calls')"
    sim --breakdown --stacks -- "$SLOWDOWNS" faults slow 5
    near "$(own faults kernel-cost)" $((100 * 64 * 2500)) 1
    equal "$(field '.processes[1].functions[] | select(.function | test("madvise")).own["system-calls"]')" 100
}

@test "signals and changing code behave as they do natively" {
    local probe
    for probe in fault-context queued-signals restarted-call rewritten-code next-instruction patched-loop; do
        equal "$probe: $(sim --breakdown -- "$FAITHFUL" $probe)" "$probe: $("$FAITHFUL" $probe)"
        all_simulated
        sums_are_exact
    done
}

@test "a joined process pays no faults for the pages that it had" {
    local scope target
    scope=$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)
    ((scope == 0 || (EUID == 0 && scope < 3))) || skip "Yama forbids joining a process"
    cc -O2 -xc -o toucher - <<'END'
#include <unistd.h>
static volatile char pages[4096][4096];
int main(void) {
    alarm(60);
    for (int round = 0;; round++) {
        for (int i = 0; i < 4096; i++) pages[i][0]++;
        if (round == 0 && write(1, "ready", 5) < 0) return 1;
    }
}
END
    ./toucher >ready 3>&- &
    target=$!
    eventually test -s ready
    run sim --breakdown --duration 300ms -p $target
    kill $target
    sums_are_exact
    holds '.totals | .["l1d-misses"] > 4096 and .["kernel-cost"] < 100000'
}
