#!/usr/bin/env bats
# Which bytes are translated, and what papitree keeps of them. translator_fidelity.bats runs the
# probes of code that changes.
# shellcheck disable=SC2016
load helpers
load sim
load translator

PROBES=$WORKLOADS/code_probes

# library NAME VALUE: builds NAME.so, whose f returns the value
library() {
    echo "int f(void) { return $2; }" | cc -O1 -shared -fPIC -o "$1.so" -xc -
}

# Makes ./loader LIBRARY [COMMAND], which prints f's value, closes the library and runs the command.
make_loader() {
    cc -w -o loader -xc - -ldl <<'END'
#include <dlfcn.h>
int main(int argc, char **argv) {
    void *library = dlopen(argv[1], RTLD_NOW);
    printf("%d\n", ((int (*)(void))dlsym(library, "f"))());
    fflush(0);
    dlclose(library);
    return argc > 2 && system(argv[2]);
}
END
}

@test "a fault in the newest unit has the right rip, while other processes have units added" {
    run sim -- sh -c 'for first in 0 1 2 3; do "$0" faults-in-new-code $first & done; wait' "$PROBES"
    equal "$output" $'0\n0\n0\n0'
    all_simulated
}

@test "a comparison that reads a page which the program never reaches kills nothing" {
    equal "$(sim -- "$PROBES" unreached-page 3)" 3
    all_simulated
}

@test "code that is made execute-only goes on running" {
    equal "$(sim -- "$PROBES" execute-only)" 42
    if grep -qw ospke /proc/cpuinfo; then runs_natively 0 'cannot be read'; else all_simulated; fi
}

@test "more separately protected pages of JIT code than the list of mappings holds stay simulated" {
    equal "$(sim -- "$PROBES" pages 5000)" 500000
    all_simulated
}

@test "papitree maps no program that has ended, and no library that has been closed" {
    library one 1
    make_loader
    cp /bin/sleep program
    run sim -- sh -c 'held() { grep -cF "$PWD/$1" /proc/$PPID/maps; }
        ./program 60 & until [ "$(held program)" = 1 ]; do sleep 0.01; done
        kill -9 $!; wait; held program
        ./loader ./one.so "grep -cF $PWD/one.so /proc/$PPID/maps"; held loader'
    equal "$output" $'0\n1\n0\n0'
}

@test "deleted programs give back their space, and their file system can be unmounted" {
    unshare -rm mount -t tmpfs none . 2>/dev/null || skip 'cannot mount in a user namespace'
    mkdir small
    unshare -rm "$PAPITREE" --source=sim -q -- sh -ec 'mount -t tmpfs -o size=$((3 * $(stat -Lc %s /bin/sh))) none small
        for i in 1 2 3 4 5 6; do cp /bin/sh small/program; small/program -c :; rm small/program; done
        umount small'
}

@test "a library is not taken for the one whose inode it has, whoever wrote it" {
    make_loader
    for value in 1 2; do library "v$value" "$value"; done
    run sim --sim-only loader -- sh -ec 'for i in 1 2 3 4 5 6 7 8; do for value in 1 2; do
        rm -f lib.so; cp -p v$value.so lib.so; ./loader ./lib.so; done; done'
    equal "$output" "$(printf '1\n2\n%.0s' {1..8})"
}

@test "a process goes on in a program that was renamed over, after the one that papitree mapped it for" {
    cp /bin/sh shell
    run sim -- sh -c './shell -c : && ./shell -c "cp /bin/true new && mv new shell && echo \$((6 * 7))"'
    equal "$output" 42
    all_simulated
}

@test "list-translation shows each instruction, and the record of its access below it" {
    echo 'long f(long *p) { return p[1]; }' | cc -O1 -shared -fPIC -o f.so -xc -
    run "$BUILD/list-translation" f.so f
    equal "$(grep -A5 -E '^[0-9a-f]+  mov rax, \[rdi\+0x08\]' <<<"$output" | grep -c 'point .*lag 0 records')" 1
    contains "$output" 'lea r10, [rdi+0x08]'
    run "$BUILD/list-translation" f.so missing
    equal "$status $output" '1 list-translation: missing is neither a symbol nor a hexadecimal address'
}
