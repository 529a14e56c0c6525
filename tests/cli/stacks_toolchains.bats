#!/usr/bin/env bats
# Names and lines, wherever a compiler, a linker or a packager has put them.
load helpers
load stacks

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need_perf_events
    need_program cc
    cat >inlined.c <<'EOF'
#define INLINE static inline __attribute__((always_inline))
volatile char pages[1 << 23];
INLINE void touch(int at) { pages[at] = 1; }
INLINE void sweep(void) {
    for (int at = 0; at < sizeof pages; at += 4096)
        touch(at);
}
int main(void) {
    sweep();
}
EOF
}

has_inlined_frames() {
    sample_with perf "$@"
    equal "$(heaviest_stack)" 'touch:3 sweep:6 main:9'
}

# Either libdw reads it, or a notice says why not.
has_inlined_frames_or_notice() {
    has_inlined_frames ./program 2>/dev/null || contains "$(field .notices)" "$1"
    contains "$(heaviest_stack)" main:
}

# split_off FILE: moves the program's symbols and DWARF there
split_off() {
    mkdir -p "$(dirname "$1")"
    objcopy --only-keep-debug program "$1"
    objcopy --strip-all program
}

@test "an inlined function is a frame with the line of its call, in each form of DWARF" {
    local compiler
    for compiler in cc 'cc -gdwarf-2' 'cc -gdwarf-4' 'cc -gdwarf64' 'cc -gsplit-dwarf' \
        'cc -gsplit-dwarf -gdwarf-4' 'cc -flto' 'cc -gz=zlib' 'cc -gz=zlib-gnu' 'cc -static-pie' \
        'cc -fuse-ld=gold' 'cc -fuse-ld=lld' 'cc -fuse-ld=mold' clang 'clang -gsplit-dwarf' \
        'clang -gline-tables-only'; do
        if ! { $compiler -O2 -c -g inlined.c && $compiler -O2 -g -o program inlined.o; } 2>/dev/null; then
            [[ $compiler != cc ]]
            continue
        fi
        echo "$compiler"
        has_inlined_frames ./program
    done
    holds '[.processes[0].profile.frames[] | select(.inlined).function] | unique == ["sweep", "touch"]'
}

@test "zstd sections give lines, or the reason why not" {
    cc -O2 -g -Wl,--compress-debug-sections=zstd -o program inlined.c || skip "the linker has no zstd"
    has_inlined_frames_or_notice 'compressed with zstd'
}

@test "a .dwp file gives inlined functions, or the reason why not" {
    need_program dwp
    cc -O2 -g -gsplit-dwarf -gdwarf-4 -o program inlined.c
    dwp -e program
    rm ./*.dwo
    has_inlined_frames_or_notice 'a .dwp file needs'
}

@test "DWARF that dwz has shared is read, and its absence has a notice" {
    need_program dwz
    cc -O2 -g -o program inlined.c
    cp program twin
    dwz -m shared.debug program twin
    has_inlined_frames ./program
    rm shared.debug
    sample_with perf ./program
    contains "$(field .notices)" .gnu_debugaltlink
}

@test "MiniDebugInfo names a stripped program's functions" {
    need_program xz
    cc -O2 -o program inlined.c
    split_off symbols
    xz symbols
    objcopy --add-section .gnu_debugdata=symbols.xz program
    sample_with perf ./program
    matches "$(heaviest_stack)" '^main:'
}

@test "without a build ID, a debug file is matched by its checksum" {
    cc -O2 -g -Wl,--build-id=none -o program inlined.c
    split_off program.debug
    objcopy --add-gnu-debuglink=program.debug program
    has_inlined_frames ./program
    echo >>program.debug
    sample_with perf ./program
    matches "$(heaviest_stack)" '^program\+0x'
}

@test "a debug file in a chroot is found by build ID and by link, though the program is visible outside" {
    unshare -r true 2>/dev/null || skip "this user may not make a user namespace"
    local place
    for place in .build-id/ab/cdef0123456789.debug bin/program.debug; do
        rm -rf root
        cc -O2 -g -static -Wl,--build-id=0xabcdef0123456789 -o program inlined.c
        split_off "root/usr/lib/debug/$place"
        objcopy --add-gnu-debuglink="root/usr/lib/debug/$place" program
        install -D program root/bin/program
        has_inlined_frames unshare -r --root=root /bin/program
    done
}

# With layers on two file systems, stat and /proc/PID/maps give a file different devices.
@test "a program on an overlay file system has its names, before and after it is copied up" {
    mkdir lower upper merged
    cc -O2 -g -o lower/program inlined.c
    local change mount='mount -t tmpfs none upper && mkdir upper/files upper/work &&
        mount -t overlay -o lowerdir=lower,upperdir=upper/files,workdir=upper/work none merged'
    unshare -rm sh -c "$mount" 2>/dev/null || skip "this user may not mount an overlay"
    for change in : 'chmod 700'; do
        has_inlined_frames unshare -rm sh -c "$mount && $change merged/program && exec merged/program"
    done
}

@test "Fortran's procedures go by their names in the source" {
    need_program gfortran
    cat >program.f90 <<'EOF'
module physics
contains
  subroutine sweep(grid)
    real, volatile :: grid(2**21)
    grid = 1
  end subroutine
end module
subroutine solve(grid)
  use physics
  real :: grid(2**21)
  call sweep(grid)
end subroutine
program weather
  real, save :: grid(2**21)
  call solve(grid)
end program
EOF
    gfortran -g -o program program.f90
    sample_with perf ./program
    always_under ';weather;solve' physics::sweep
}
