# .ci/run on a made-up checkout: it must be able to fail.
load ../cli/helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p scripts tests/cli
    cp -r "$ROOT/.ci" .
    cp "$ROOT/scripts/test" scripts
    ln -s /bin/true scripts/deps
    printf 'test-programs:\n\t@mkdir -p $(BUILD)\n' >Makefile
}

# ci STAGE TEST...: runs the stage on a file of these tests, away from this bats's variables
ci() {
    printf '@test %s\n' "${@:2}" >tests/cli/some.bats
    run env -i PATH="${PATH#"$BATS_LIBEXEC:"}" HOME="$PWD" .ci/run "$1" tests/cli/some.bats 3>&-
}

@test "CI passes with a skip that it expects, fails with any other, and prints each stage's time" {
    ci suite '"a" { true; }' '"b" { skip "this CPU has no AVX-512"; }'
    equal "$status: ${lines[-1]}" "0: 1 passed, 0 failed, 1 skipped"
    grep -qE '^suite +ok +[0-9]+ s$' <<<"$output"
    ci suite '"needs no AVX-512" { skip "gdb is not installed"; }' '"b" { skip; }' '"c" { false; }'
    equal "$status: ${lines[-1]}" "1: 0 passed, 3 failed, 0 skipped"
    contains "$output" 'unexpected skip: tests/cli/some.bats: needs no AVX-512: gdb is not installed'
}

@test "CI runs the tests without privilege, and as root just those that skip" {
    ((EUID == 0)) || skip "only root can become nobody"
    ci suite '"a user" { ((EUID != 0)); }' '"root (\"a*\") passes" { ((EUID == 0)) || skip; }' \
        '"root fails" { ((EUID == 0)) || skip; false; }'
    equal "$status: ${lines[-1]}" "1: 2 passed, 1 failed, 0 skipped"
    contains "$output" 'not ok 2 root fails'
}

@test "a sanitizer's report fails CI, though its test passed" {
    ci sanitizers '"a" { echo "ERROR: AddressSanitizer: leak" >"${ASAN_OPTIONS#*=}.1"; }'
    equal "$status: ${lines[-1]}" "1: 1 passed, 1 failed, 0 skipped"
    contains "$output" 'ERROR: AddressSanitizer: leak'
}
