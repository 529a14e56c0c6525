# scripts/deps against a made-up apt, and the build against other distributions' layouts.
load ../cli/helpers

# A machine with every package but those in $ABSENT. $CONFLICTING could be installed only by
# removing another, which this apt does unless it is told not to. Once updated, it offers $ZYDIS.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p bin checkout/scripts
    cp "$ROOT/scripts/deps" checkout/scripts
    export PATH=$PWD/bin:$PATH HERE=$PWD
    cat >bin/sudo <<'END'
#!/bin/bash
[[ $1 != -p ]] || shift 2
exec "$@"
END
    cat >bin/dpkg-query <<'END'
#!/bin/bash
for package in $(grep -oE '[a-z][a-z0-9+-]+' "$HERE/checkout/scripts/deps"); do
    [[ " $ABSENT " == *" $package "* ]] || echo "ii  $package ${ZYDIS:-4.0.0}"
done
END
    cat >bin/apt-cache <<'END'
#!/bin/bash
[[ ! -e $HERE/updated ]] || echo "  Candidate: $ZYDIS"
END
    cat >bin/apt-get <<'END'
#!/bin/bash
words=" $* "
[[ $words != *" update "* ]] || touch "$HERE/updated"
[[ $words != *" download "* ]] || exec cp "$HERE"/libunwind-dev_1.deb .
[[ $words == *" install "* ]] || exit 0
if [[ $words == *" ${CONFLICTING:-nothing} "* ]]; then
    [[ $words != *" --no-remove "* ]] || exit 100
    [[ $words == *" -s "* ]] || touch "$HERE/removed"
fi
[[ $words == *" -s "* ]] || echo "$words" >>"$HERE/installed"
END
    chmod +x bin/*
}

# Packs this machine's own libunwind-dev again.
make_libunwind_deb() {
    need_program dpkg-deb
    mkdir -p deb/DEBIAN
    /usr/bin/dpkg-query -L libunwind-dev | grep -E '\.(h|so)$' | xargs -r cp -P --parents -t deb
    [[ -d deb/usr ]] || skip "libunwind-dev is not installed"
    printf '%s\n' 'Package: libunwind-dev' 'Version: 1' 'Architecture: all' 'Maintainer: test' \
        'Description: test' >deb/DEBIAN/control
    chmod 755 deb/DEBIAN
    dpkg-deb -b deb libunwind-dev_1.deb >/dev/null
}

@test "scripts/deps installs only what is missing, and fails rather than remove anything" {
    ABSENT="libjansson-dev libunwind-dev" checkout/scripts/deps
    contains "$(<installed)" " libjansson-dev libunwind-dev "
    lacks "$(<installed)" gcc
    ABSENT=libjansson-dev CONFLICTING=libjansson-dev run -1 checkout/scripts/deps
    contains "$output" "not allowed to remove anything"
    [[ ! -e removed && ! -e checkout/.deps ]]
}

@test "scripts/deps installs Zydis where apt has version 4, and else Valgrind" {
    [[ $(uname -m) == x86_64 ]] || skip "only x86-64 needs Zydis"
    export ABSENT="libzydis-dev valgrind"
    ZYDIS=4.1.0-1 checkout/scripts/deps
    ZYDIS=3.2.1-1 checkout/scripts/deps
    ZYDIS='(none)' checkout/scripts/deps
    ZYDIS=3.2.1-1 ABSENT=valgrind checkout/scripts/deps
    equal "$(awk '{ print $NF }' installed | xargs)" 'libzydis-dev valgrind valgrind valgrind'
}

@test "beside LLVM's libunwind, scripts/deps unpacks the other one, and the build uses it" {
    make_libunwind_deb
    export ABSENT=libunwind-dev CONFLICTING=libunwind-dev
    checkout/scripts/deps
    [[ ! -e removed ]]
    contains "$(<installed)" " libunwind8 "
    equal "$(checkout/scripts/deps)" ""

    cp "$ROOT/Makefile" checkout
    cd checkout
    printf '#include <libunwind-ptrace.h>\nint main(void) { return !_UPT_create(1); }\n' >user.c
    # shellcheck disable=SC2046
    cc -H $(make -s print-PROJECT_CFLAGS) user.c -Wl,--trace $(make -s print-PROJECT_LIBS) &>used
    grep -q '\.deps/libunwind/include/libunwind\.h' used
    grep -q '\.deps/libunwind/lib/libunwind-ptrace\.so' used
    lacks "$(make -s print-PACKAGES)" unwind
    ./a.out
}

@test "the build finds libiberty's header where Fedora and RHEL put it" {
    [[ -d /usr/include/libiberty ]] || skip "this machine is already laid out so"
    mkdir include
    ln -s /usr/include/* include
    rm include/libiberty
    ln -sf /usr/include/libiberty/* include
    local flags
    flags="-nostdinc -isystem $(cc -print-file-name=include) -isystem $PWD/include"
    make -sC "$ROOT" BUILD="$PWD/build" CFLAGS=-O0 "$PWD/build/obj/tracer/stacks/names/demangle.o" \
        CPPFLAGS="$flags -isystem $PWD/include/$(cc -print-multiarch)"
    contains "$(nm build/obj/tracer/stacks/names/demangle.o)" demangle
}
