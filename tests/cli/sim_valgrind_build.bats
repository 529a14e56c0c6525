#!/usr/bin/env bats
# Building against a Valgrind whose core differs from the one that the tool was written for.
load helpers
load sim

setup() {
    need_valgrind_engine
    cd "$BATS_TEST_TMPDIR" || return
}

# alter_valgrind OBJCOPY_OPTION...: later builds find a copy of Valgrind's libraries, so changed
alter_valgrind() {
    local arch folder library
    arch=$(pkg-config --variable=arch valgrind)
    folder=$(pkg-config --libs-only-L valgrind | xargs)
    for library in "${folder#-L}"/lib{coregrind,vex,gcc-sup}-"$arch"-linux.a; do
        [[ ! -e $library ]] || objcopy --strip-debug "$@" "$library" "${library##*/}"
    done
    sed "/^Libs:/ s|-L[^ ]*|-L$PWD|" "$(pkg-config --variable=pcfiledir valgrind)/valgrind.pc" >valgrind.pc
    export PKG_CONFIG_PATH=$PWD${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
}

make_here() {
    make -s -C "$ROOT" BUILD="$PWD/plain" "$@"
}

@test "without the symbols that only speed and prefetches need, a plainer tool gives the same counts" {
    alter_valgrind --redefine-sym do_minimal_initial_iropt_BB=renamed1 --redefine-sym sanityCheckIRSB=renamed2
    make_here -j2 "$(make_here print-SIM_TOOL)"
    cp "$PAPITREE" plain
    env -i plain/papitree --sim-engine=valgrind -q --json plain.json -- "$CASES" sweep 4096 50
    env -i "$PAPITREE" --sim-engine=valgrind -q --json run.json -- "$CASES" sweep 4096 50
    near "$(field '.totals["l1d-misses"]' plain.json)" $((4096 * 16 * 50)) 1
    equal "$(field .totals.instructions plain.json)" "$(field .totals.instructions)"
}

@test "without a symbol that the program's behaviour needs, the tool is left out with a warning" {
    local symbol
    for symbol in vgPlain_client_syscall vgPlain_cl_exec_fd; do
        (
            alter_valgrind --redefine-sym $symbol=renamed
            run -0 make_here --dry-run
            contains "$output" 'Leaving out the Valgrind engine'
            lacks "$output" sim-tool
        )
    done
}
