#!/usr/bin/env bats
# Mangled names, perf maps, and processes that see other files than papitree does.
load helpers
load stacks

HOTSPOTS=$WORKLOADS/hotspots

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need_perf_events
}

teardown() {
    [[ ! -e run.json ]] || rm -f "/tmp/perf-$(field '.processes[0].pid').map"
}

# sample [OPTION]... -- COMMAND...
sample() {
    "$PAPITREE" --source=perf -e page-faults --stacks -o report --json run.json \
        --folded run.folded "$@"
}

@test "a C++ function has the same name where it is inlined and where it is called" {
    need_program c++
    c++ -O2 -g -xc++ -o program - <<'EOF'
volatile char pages[1 << 23];
namespace shop { inline __attribute__((always_inline)) void touch(long at) { pages[at] = 1; } }
void (*volatile called)(long) = shop::touch;
int main() {
    for (long at = 0; at < 1 << 23; at += 8192) shop::touch(at), called(at + 4096);
}
EOF
    sample -- ./program
    equal "$(field '[.processes[0].profile.frames[].function | select(test("touch"))] | unique')" \
        '["shop::touch(long)"]'
}

@test "of a function's aliases, the one without underscores is shown" {
    need_program cc
    cc -O2 -xc -o program - <<'EOF'
volatile char pages[1 << 23];
__attribute__((noinline)) void __libc_touch(void) { for (int at = 0; at < 1 << 23; at += 4096) pages[at] = 1; }
void touch(void) __attribute__((weak, alias("__libc_touch")));
int main(void) { touch(); return 0; }
EOF
    sample -- ./program
    always_under ';main' touch
}

@test "Rust's older mangling is undone" {
    # shellcheck disable=SC2016
    build hotspots program -Dheavy='_ZN4shop13Cart$LT$T$GT$4fill17h0123456789abcdefE'
    sample -- ./program faults 2
    always_under ';calls_heavy' 'shop::Cart<T>::fill'
}

@test "a perf map names generated code, and its last line for an address counts" {
    sample -- "$HOTSPOTS" generated 2 'START 20 replaced' $'START 20 JS:*draw app.js:3\r' '10 20 other'
    always_under ';generated;JS:\*draw app.js:3;faults;calls_heavy' heavy
    lacks "$(field .notices)" perf-
}

@test "a perf map's malformed lines cost only their own names, with a notice" {
    sample -- "$HOTSPOTS" generated 2 'no numbers' 'START 20 kept' 'START ffffffffffffffff wraps' START
    always_under ';generated;kept;faults;calls_heavy' heavy
    matches "$(<report)" '/tmp/perf-[0-9]+\.map has lines that are not START SIZE NAME'
}

@test "a perf map that an earlier process left, or that is a FIFO, is not used" {
    local case
    for case in 'touch -d yesterday|older than the process' 'mkfifo|not a regular file'; do
        sample -- sh -c "${case%|*} /tmp/perf-\$\$.map; exec '$HOTSPOTS' generated 2"
        teardown
        always_under ';\[generated code\];faults;calls_heavy' heavy
        contains "$(field .notices)" "${case#*|}"
    done
}

@test "a perf map that belongs to another user is not used" {
    ((EUID == 0)) || skip "only root can give a file away"
    sample -- sh -c ": >/tmp/perf-\$\$.map; chown nobody /tmp/perf-\$\$.map
        exec '$HOTSPOTS' generated 2"
    contains "$(field .notices)" 'belongs to another user'
}

# A mount namespace in which a tmpfs hides the folder `inside`. The script runs there.
in_container() {
    mkdir -p inside
    unshare -rm sh -c 'mount -t tmpfs none inside' 2>/dev/null || skip "this user may not make a mount namespace"
    sample "${@:2}" -- unshare -rm sh -c "mount -t tmpfs none inside && cd inside && $1"
}

@test "a program, its debug file and its source are found in the process's own mount namespace" {
    need_program cc
    mkdir inside
    cp "$ROOT/tests/workloads/hotspots.c" inside
    cc -D_GNU_SOURCE -O2 -g -pthread -Wl,--build-id -o program inside/hotspots.c
    mv inside/hotspots.c .
    objcopy --only-keep-debug program program.debug
    objcopy --strip-all --add-gnu-debuglink=program.debug program
    local script='cp -p ../hotspots.c ../program* . && ./program faults 2; :'
    in_container "$script"
    always_under ';faults;calls_heavy' heavy
    in_container "$script" --annotate
    holds '.source_files[] | select(.path | endswith("inside/hotspots.c")) | tostring | contains("line of heavy")'
}

@test "a container's perf map is found in its own /tmp, by its own pid" {
    unshare -rmpf true 2>/dev/null || skip "this user may not make a pid namespace"
    in_container "cp '$HOTSPOTS' . && mount -c --bind . /tmp &&
        unshare -pf ./hotspots generated 2 'START 20 contained'"
    always_under ';generated;contained;faults;calls_heavy' heavy
}
