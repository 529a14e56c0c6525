# The build and the demo on systems like RHEL 8 and Ubuntu 22.04: with the headers and the symbols of
# glibc 2.28 and Linux 4.18, and with or without Zydis 4. The tests share one build folder.
load ../cli/helpers

setup_file() {
    local prefix=${TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/papitree}/glibc-2.28 multiarch
    export SYSROOT=$prefix/x86_64-conda-linux-gnu/sysroot OLD=$BATS_FILE_TMPDIR/build
    [[ $(uname -m) == x86_64 ]] && command -v micromamba >/dev/null || return 0
    [[ -e $SYSROOT ]] ||
        micromamba create -qy -p "$prefix" --override-channels -c conda-forge sysroot_linux-64=2.28 || return 0

    # The other libraries are this machine's. Only their headers may be seen, and not its libc's.
    mkdir -p "$prefix/others"
    multiarch=$(cc -print-multiarch)
    ln -sf /usr/include/{Zydis,Zycore,elfutils,libiberty,perfmon,papi*.h,jansson*.h,ut{hash,list}.h} \
        /usr/include/{gelf,libelf,dwarf}.h /usr/include/"$multiarch"/libunwind*.h "$prefix/others"
    export PKG_CONFIG_SYSTEM_INCLUDE_PATH=/usr/include:/usr/include/$multiarch
    export OLD_CC="gcc -Werror --sysroot=$SYSROOT -idirafter $prefix/others -B$SYSROOT/usr/lib64"
    export OLD_LDFLAGS="-L$SYSROOT/usr/lib64 -L/usr/lib/$multiarch -Wl,--allow-shlib-undefined"
}

setup() {
    [[ $(uname -m) == x86_64 ]] || skip "conda-forge's sysroot is for x86-64"
    need_program micromamba
    [[ -e $SYSROOT ]] || skip "cannot download conda-forge's glibc 2.28"
    cd "$BATS_TEST_TMPDIR" || return
}

# on_old_system COMMAND...
on_old_system() {
    PATH=$PATH_FOR_BUILDS BUILD=$OLD CC=$OLD_CC CFLAGS=-O0 LDFLAGS=$OLD_LDFLAGS "$@"
}

@test "with glibc 2.28 and Zydis 4, everything is built and the translator works" {
    need_translator
    run -0 on_old_system make -s -j"$(nproc)" -C "$ROOT"
    equal "$output" ''
    equal "$(objdump -T "$OLD"/{papitree,libpapitree.so} | grep -E 'GLIBC_2\.(29|[3-9][0-9])')" ''
    "$OLD/papitree" --source=sim -q --json run.json -- "$HAZARDS" fanout 2
    holds '.sim_engine == "translator" and (.processes | length == 3 and all(.own["l1d-misses"] > 0))'
}

@test "with Zydis 3 the build says what it leaves out, and the demo ends with a table" {
    mkdir Zydis
    printf '#define %s\n' 'ZYDIS_VERSION 0x0003000200010000' 'ZYDIS_VERSION_MAJOR(version) ((version) >> 48)' \
        >Zydis/Zydis.h
    CPPFLAGS=-I$PWD run -0 on_old_system "$ROOT/scripts/demo"
    contains "$output" "Leaving out the simulator's translator, which needs Zydis 4"
    lacks "$(objdump -p "$OLD/papitree")" Zydis
    grep -qE '[0-9]%.* cc1 .*spawner\.c' <<<"$output"
    equal "$(grep -cE '[0-9]%.* hazards cache' <<<"$output")" 2
}

@test "with neither engine, a command still gets its table" {
    cp "$OLD/papitree" .
    run -0 ./papitree -- "$HAZARDS" fanout 2
    equal "$(grep -cE '^ *[0-9]+ .*hazards fanout' <<<"$output")" 3
}
