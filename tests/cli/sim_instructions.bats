#!/usr/bin/env bats
# Instructions and calls that do more, or less, than one plain access. Each program is a few lines
# of assembly without libc, so its counts follow from arithmetic.
# shellcheck disable=SC2034 # sim.bash reads ENGINE
load helpers
load sim

# assemble < CODE: makes ./program, in which rbx points at 32 MiB of zeroes
assemble() {
    [[ $(uname -m) == x86_64 ]] || skip 'the program is for x86-64'
    cc -nostdlib -static -xassembler -o program - <<END
        .intel_syntax noprefix
        .globl _start
_start: lea rbx, [rip + area]
$(cat)
        mov eax, 231
        xor edi, edi
        syscall
        .bss
        .balign 4096
area:   .skip 1 << 25
END
}

# What assemble adds.
FRAME=4

simulate() {
    sim --sim-cache L1=32K:8,L2=256K:8,LLC=1M:16 "$@" -- ./program
}

total() {
    field ".totals[\"$1\"]"
}

@test "a rep instruction counts once, with an access for each line, and lru counts each round" {
    assemble <<'END'
        mov edx, 100
1:      mov rsi, rbx
        lea rdi, [rbx + 65536]
        mov ecx, 6400
        rep movsb
        mov ecx, 80
        rep stosq
        rep stosb
        dec edx
        jnz 1b
END
    local cost
    for ENGINE in $(engines); do
        simulate
        equal "$(total instructions)" $((FRAME + 1 + 100 * 9))
        equal "$(total l1d-accesses)" $((100 * (2 * 100 + 10)))
        equal "$(total l1d-misses)" $((2 * 100 + 10))
        equal "$(total memory-cost)" "${cost:=$(total memory-cost)}"
        simulate --sim-model lru
        equal "$(total l1d-accesses)" $((100 * (2 * 6400 + 80)))
        near "$(total instructions)" $((100 * (6400 + 80 + 7))) 0.1
    done
}

@test "a rep comparison that stops early counts once, up to the line where it stopped" {
    assemble <<'END'
        mov byte ptr [rbx + 1000], 1
        mov edx, 100
1:      mov rdi, rbx
        mov ecx, 5000
        mov al, 1
        repne scasb
        dec edx
        jnz 1b
END
    for ENGINE in $(engines); do
        simulate
        equal "$(total instructions)" $((FRAME + 2 + 100 * 6))
        equal "$(total l1d-accesses)" $((1 + 100 * (1000 / 64 + 1)))
    done
}

@test "a line that was flushed or streamed comes from memory again, except under lru" {
    local evict
    for evict in 'clflush [rdi]' 'movnti [rdi], eax' 'movntdq [rdi], xmm0'; do
        # 7 lines in one set, a page apart, so that no prefetcher predicts them.
        assemble <<END
        mov edx, 1000
1:      .irp page, 0, 1, 2, 3, 4, 5, 6
        lea rdi, [rbx + 4096 * \\page]
        add eax, [rdi]
        $evict
        .endr
        dec edx
        jnz 1b
END
        for ENGINE in $(engines); do
            simulate
            equal "$(total l1d-misses)" 7000
            equal "$(total llc-misses)" $((7000 - 7))
            simulate --sim-model lru
            equal "$(total l1d-misses)" 7
            equal "$(total l1d-accesses)" "$([[ $evict == clflush* ]] && echo 7000 || echo 14000)"
        done
    done
}

@test "data that mremap has moved is no warmer than it was" {
    assemble <<'END'
        .macro sweep
        xor ecx, ecx
1:      mov [rbx + rcx], al
        add ecx, 64
        cmp ecx, 1 << 23
        jb 1b
        .endm
        xor edi, edi
        mov esi, 1 << 25
        mov edx, 3
        mov r10d, 0x22 # MAP_PRIVATE | MAP_ANONYMOUS
        mov r8, -1
        xor r9d, r9d
        mov eax, 9 # mmap
        syscall
        mov rbx, rax
        sweep
        mov rdi, rbx
        mov esi, 1 << 23
        mov edx, esi
        mov r10d, 3 # MREMAP_MAYMOVE | MREMAP_FIXED
        lea r8, [rbx + (1 << 24)]
        mov eax, 25 # mremap
        syscall
        mov rbx, rax
        sweep
END
    for ENGINE in $(engines); do
        simulate
        # The first sweep finds each page just zeroed. The second has outgrown the LLC.
        equal "$(field '.totals | .["l2-misses"] + .["prefetched-lines"]')" $(((1 << 23) / 64))
    done
}

@test "an access with an AVX-512 mask touches only the lines of its active elements" {
    need_translator
    grep -qw avx512bw /proc/cpuinfo || skip 'this CPU has no AVX-512'
    local instruction mask accesses absent
    # Each of 100 vectors straddles two lines. Loads from both lines then miss those still absent.
    while IFS='|' read -r instruction mask accesses absent; do
        assemble <<END
        movabs rax, $mask
        kmovq k1, rax
        lea rdi, [rbx + 32]
        mov ecx, 100
1:      $instruction
        mov al, [rdi]
        mov al, [rdi + 63]
        add rdi, 128
        loop 1b
END
        simulate
        equal "$(total l1d-accesses)" $((100 * (accesses + 2)))
        equal "$(total l1d-misses)" $((100 * (accesses + absent)))
        simulate --sim-model lru
        equal "$(total l1d-accesses) $(total l1d-misses)" '300 100'
    done <<<'vmovdqu8 zmm0{k1}{z}, [rdi]|0xffffffff|1|1
             vmovdqu8 [rdi]{k1}, zmm0|0x8000000000000000|1|1
             vmovdqu8 zmm0{k1}, [rdi]|0x180000000|1|0
             vpaddd zmm0{k1}, zmm1, [rdi]|0xffff0000|0|2
             vpcompressd [rdi]{k1}, zmm0|0x8001|1|1'
}

@test "an AMX tile load is an access for each row" {
    need_translator
    grep -qw amx_tile /proc/cpuinfo || skip 'this CPU has no AMX'
    assemble <<'END'
        mov edi, 0x1023 # ARCH_REQ_XCOMP_PERM
        mov esi, 18     # XFEATURE_XTILEDATA
        mov eax, 158    # arch_prctl
        syscall
        mov byte ptr [rbx], 1       # the palette
        mov byte ptr [rbx + 18], 64 # bytes in a row of tmm1
        mov byte ptr [rbx + 49], 12 # its rows
        ldtilecfg [rbx]
        mov ecx, 64
        tileloadd tmm1, [rbx + rcx * 2 + 4096]
END
    simulate
    equal "$(total l1d-accesses)" $((3 + 1 + 12))
    equal "$(total l1d-misses)" $((1 + 12))
}
