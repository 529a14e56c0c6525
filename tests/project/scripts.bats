# The project's own checks must be able to fail.
load ../cli/helpers

# A checkout whose Makefile builds nothing, and in which no package is missing.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p scripts tests base report/runs tracer
    cp "$ROOT"/scripts/{test,lint} scripts
    cp "$ROOT"/.clang-{format,tidy} .
    export TEST_CACHE=$PWD/cache
    ln -s /bin/true scripts/deps
    echo 'test-programs:' >Makefile
    printf '@%s\n' 'test "passes" { true; }' >tests/good.bats
}

# The inner bats must not see this one's variables or descriptors.
run_tests() {
    run env -i PATH="${PATH#"$BATS_LIBEXEC:"}" TEST_TIMEOUT="${TEST_TIMEOUT:-300}" scripts/test "$@" 3>&-
}

@test "scripts/test ends with the sum of all files" {
    printf '@%s\n' 'test "fails" { false; }' 'test "waits" { skip "for a reason"; }' >tests/mixed.bats
    run_tests tests/good.bats
    equal "$status: ${lines[-1]}" "0: 1 passed, 0 failed"
    run_tests tests/good.bats tests/mixed.bats
    equal "$status: ${lines[-1]}" "1: 1 passed, 1 failed, 1 skipped"
    contains "$output" "for a reason"
    run_tests -f 'waits|passes' tests/good.bats tests/mixed.bats
    equal "$status: ${lines[-1]}" "0: 1 passed, 0 failed, 1 skipped"
}

@test "scripts/test quick runs files that exist, and no others" {
    local file
    mkdir -p build/tests tests/unit tests/cli
    printf '#!/bin/sh\necho "ok - unit"\n' >build/tests/unit
    chmod +x build/tests/unit
    for file in "$ROOT"/tests/cli/*.bats; do cp tests/good.bats "tests/cli/${file##*/}"; done
    run_tests quick
    equal "$status" 0
    contains "$output" tests/unit
    contains "$output" tests/cli/lifetime.bats
    lacks "$output" tests/cli/scale.bats
}

@test "a file without tests, a syntax error and a crash are failures" {
    : >tests/empty.bats
    printf '@%s\n' 'test "is not closed" {' >tests/broken.bats
    mkdir -p build/tests tests/unit
    printf '#!/bin/sh\necho "ok - first"; kill -SEGV $$\n' >build/tests/unit
    chmod +x build/tests/unit
    run_tests
    equal "$status: ${lines[-1]}" "1: 2 passed, 3 failed"
}

@test "a failed build and a missing file are failures" {
    run_tests tests/absent.bats
    equal "$status: ${lines[-1]}" "1: 0 passed, 1 failed"
    printf 'test-programs:\n\tfalse\n' >Makefile
    run_tests tests/good.bats
    equal "$status: ${lines[-1]}" "1: 0 passed, 1 failed"
}

@test "a hung test is ended, with what it started" {
    mkdir -p build/tests tests/unit
    printf '#!/bin/sh\nflock lock sleep 1000\n' >build/tests/unit
    chmod +x build/tests/unit
    TEST_TIMEOUT=1 run_tests tests/unit
    equal "$status: ${lines[-1]}" "1: 0 passed, 1 failed"
    contains "$output" hung
    flock -w 30 lock true
}

# refused FILE TEXT COMPLAINT
refused() {
    printf '%b\n' "$2" >"$1"
    run -1 scripts/lint "$1"
    contains "$output" "$3"
}

@test "scripts/lint finds each kind of fault" {
    need_program clang-tidy
    need_program clang-format
    need_program shellcheck
    printf 'test-programs:\n\tcc -I. -Wall -c base/count.c\n' >Makefile
    touch base/count.h report/runs/run.h
    echo '#include "base/count.h"' >report/good.c
    scripts/lint report/good.c
    refused base/layout.c 'int  x;' clang-format
    refused base/null.c 'int f(void) {\n    int *p = 0;\n    return *p;\n}' NullDereference
    refused base/unused.c 'static int x;' unused-variable
    refused base/upward.c '#include "report/runs/run.h"' 'base/ may not include this'
    refused tracer/papi.c '#include <papi.h>' 'how counting is done'
    refused scripts/loose '#!/bin/sh\nrm $1' SC2086
}

@test "scripts/lint checks a file again when its header, its flags or the checks change" {
    need_program clang-tidy
    need_program clang-format
    need_program shellcheck
    printf 'test-programs:\n\tcc -I. -DFACTOR=1 -c base/count.c\n' >Makefile
    printf '#include "base/count.h"\n\nint f(void) {\n    return 1 / (DIVISOR * FACTOR);\n}\n' >base/count.c
    echo '#define DIVISOR 1' >base/count.h
    local change
    for change in 's/DIVISOR 1/DIVISOR 0/' s/FACTOR=1/FACTOR=0/ 's/misc-\*/llvm-header-guard/'; do
        scripts/lint base/count.c
        sed -i.old "$change" Makefile base/count.h .clang-tidy
        run -1 scripts/lint base/count.c
        run -1 scripts/lint base/count.c
        for file in Makefile base/count.h .clang-tidy; do mv "$file.old" "$file"; done
    done
    equal "$(find cache -type f | wc -l)" 1
}

@test "scripts/lint finds includes that go round in a circle, between modules or sub-folders" {
    mkdir report/text
    echo '#include "base/b.h"' >base/a.c
    echo '#include "c.h"' >base/b.h
    echo '#include "base/c.h"' >base/c.c
    echo '#include "report/runs/run.h"' | tee report/formats.h >report/text/text.c
    echo '#include "report/shared.h"' >report/runs/run.c
    scripts/lint --circles

    echo '#include "base/a.h"' >>base/c.c
    run -1 scripts/lint --circles
    equal "$(grep -o 'base/.' <<<"$output" | sort | xargs)" 'base/a base/b base/c'
    run -1 scripts/lint base/b.h
    contains "$output" 'in a circle'

    rm base/a.c
    echo '#include "report/text/table.h"' >report/runs/flags.c
    run -1 scripts/lint --circles
    equal "$(grep -o 'report/[a-z/]*' <<<"$output" | sort | xargs)" 'report/runs/ report/text/'
}

@test "the build names a missing library's package" {
    mkdir include
    echo '#error' >include/jansson.h
    run -2 make -sC "$ROOT" BUILD="$PWD/build" CPPFLAGS="-I$PWD/include"
    contains "$output" "The build needs: libjansson-dev."
}

@test "an object is rebuilt when a setting changes, and only then" {
    local object=$PWD/build/obj/base/count.o setting
    make -sC "$ROOT" BUILD="$PWD/build" "$object"
    make -qC "$ROOT" BUILD="$PWD/build" "$object"
    for setting in CC=gcc CFLAGS=-O1 CPPFLAGS=-DX LDFLAGS=-s; do
        run -1 make -qC "$ROOT" BUILD="$PWD/build" "$setting" "$object"
    done
    make -sC "$ROOT" BUILD="$PWD/build" CFLAGS=-frecord-gcc-switches "$object"
    contains "$(readelf -S "$object")" .GCC.command
}
