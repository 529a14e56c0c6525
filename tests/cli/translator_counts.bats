#!/usr/bin/env bats
# The translator's counts, against single-stepping, arithmetic and the other engine.
load helpers
load sim
load translator

# steps_match COMMAND...: string functions take other paths at other alignments, so both runs get
# the same addresses and environment. A step is one round of a rep instruction, as under lru.
steps_match() {
    local steps
    steps=$(env -i setarch -R "$WORKLOADS/count_steps" "$@" 2>&1 >/dev/null)
    env -i setarch -R "$PAPITREE" --sim-model=lru -q --json run.json -- "$@" >/dev/null
    equal "$(field .totals.instructions)" "$steps"
}

@test "instructions are those that single-stepping counts" {
    setarch -R true || skip 'address randomisation cannot be turned off here'
    cc -O2 -static -xc -o small - <<'END' || skip 'no static libc'
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }
int main(void) {
    static int numbers[200];
    for (int i = 0; i < 200; i++) numbers[i] = rand();
    qsort(numbers, 200, sizeof *numbers, order);
    printf("%d %g\n", numbers[7], numbers[9] / 3.0);
}
END
    steps_match ./small
    steps_match /bin/true
}

# child_has ACCESSES MISSES: beyond the few hundred of a fork's return and an exit
child_has() {
    between "$1" "$(field '.processes[1].own["l1d-accesses"]')" "$1 + 1000"
    between "$2" "$(field '.processes[1].own["l1d-misses"]')" "$2 + 200"
}

@test "under lru each round of a rep instruction counts, and each of its lines misses once" {
    sim --sim-model lru -- "$FAITHFUL" rep-copy
    child_has '2 * 524288' '2 * 65536'
    between 524288 "$(field .processes[1].own.instructions)" '524288 + 3000'
}

@test "a gather makes an access for each active lane" {
    grep -qw avx2 /proc/cpuinfo || skip 'this CPU has no AVX2'
    sim --sim-model lru -- "$FAITHFUL" masked-gather
    child_has '65536 * 6 / 8' '65536 * 6 / 8'
}

@test "runs of pushes and pops count in full, at any length and alignment" {
    cc -nostdlib -static -xassembler -o pushes - <<'END'
        .intel_syntax noprefix
        .globl _start
_start: lea rbx, [rip + area + 512]
        mov ecx, 6400
1:      .irp length, 1, 2, 3, 8, 9, 16, 40
        mov rsp, rbx
        .rept \length
        push r8
        .endr
        .rept \length
        pop rax
        .endr
        add rbx, 512
        .endr
        inc rbx
        dec ecx
        jnz 1b
        mov eax, 60
        xor edi, edi
        syscall
        .lcomm area, 1 << 25
END
    # With --stacks every access has its record, so that run is the reference for the rest.
    for model in lru cpu; do
        sim --sim-model $model --stacks -- ./pushes
        mv run.json recorded.json
        sim --sim-model $model -- ./pushes
        equal "$(field '.totals["l1d-accesses"]')" $((6400 * 2 * 79))
        equal "$(field .totals.instructions)" $((2 + 6400 * (2 * 79 + 2 * 7 + 3) + 3))
        equal "$(field '.totals["l1d-misses"]')" "$(field '.totals["l1d-misses"]' recorded.json)"
    done
}

@test "lines that differ only above bit 31 are different lines" {
    sim --sim-model lru -- "$FAITHFUL" whole-addresses
    child_has '2 * 65536' '2 * 65536'
}

@test "with plain LRU, misses are within 0.5% of the Valgrind engine's" {
    need_valgrind_engine
    local event
    seq 150000 | rev >text
    for ENGINE in translator valgrind; do
        # The engines put the stack in different places, which matters little with so many ways.
        sim --sim-model lru --sim-cache L1=32K:64,L2=128K:64 -- gzip -c text >/dev/null
        mv run.json $ENGINE.json
    done
    for event in l1d-misses l2-misses; do
        near "$(field ".totals[\"$event\"]" translator.json)" "$(field ".totals[\"$event\"]" valgrind.json)" 0.5
    done
}

@test "a process gets at most 32 MB of private memory, and a thread 1 MB" {
    need_program python3
    local script='
import sys, threading
def private_kb(): return int(open("/proc/self/status").read().split("RssAnon:")[1].split()[0])
def work(): sum(memoryview(data)[:8 << 20:64]); barrier.wait(); barrier.wait()
data = bytearray(b"x") * (48 << 20); sum(data[::64])
alone, barrier = private_kb(), threading.Barrier(9)
for _ in range(8): threading.Thread(target=work).start()
barrier.wait(); print(alone, (private_kb() - alone) // 8); barrier.wait()'
    local native simulated
    read -ra native < <(python3 -c "$script")
    read -ra simulated < <(sim --sim-cache LLC=32M:16 -- python3 -c "$script")
    between 1 "${simulated[0]} - ${native[0]}" 32768
    between 0 "${simulated[1]}" "${native[1]} + 1024"
}
