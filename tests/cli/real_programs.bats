#!/usr/bin/env bats
# Each gives its usual output, and the rows add up to what perf counts for the whole tree.
# shellcheck disable=SC2154,SC2016
load hazards

# unchanged EXPECTED_OUTPUT LEAST_TASKS COMMAND...
# perf runs inside the tree, so both tools count the very same run.
unchanged() {
    need_perf_events
    perf stat -o /dev/null -e page-faults:u true || skip "perf is missing, or doesn't run here"
    run -0 --separate-stderr traced perf --wait-all -- perf stat -x, -o peer -e page-faults:u -- "${@:3}"
    equal "$output" "$1"
    holds "[.processes[] | select(.argv[0] != \"perf\").threads[]] | length >= $2"
    holds 'all(.processes[]; .exit != null and .status == null)'
    # Without perf's own row, and its child's work before the exec.
    near "$(field '.totals["page-faults"] - (.processes[0].own["page-faults"]) -
        (.processes[1] | .own["page-faults"] - ([.execs[].own["page-faults"]] | add))')" \
        "$(grep page-faults peer | cut -d, -f1)" 0.5
}

@test "Python's multiprocessing" {
    need_program python3
    unchanged 4950 5 python3 -c 'import multiprocessing as m
with m.get_context("fork").Pool(4) as pool: print(sum(pool.map(abs, range(100))))'
}

@test "Node, with a worker thread and a child" {
    need_program node
    unchanged child 3 node -e 'new (require("worker_threads").Worker)(
        "console.log(require(\"child_process\").execSync(\"printf child\") + \"\")", {eval: true})'
}

@test "Java, which handles its own SIGSEGVs" {
    need_program javac
    echo 'class Hello { public static void main(String[] a) throws Exception {
        try { String s = a.length > 0 ? "" : null; s.length(); } catch (NullPointerException e) {}
        System.out.println(new ProcessBuilder("false").start().waitFor()); } }' >Hello.java
    unchanged 1 5 java Hello.java
}

@test "cargo" {
    cargo --version || skip "cargo is not installed"
    mkdir src
    printf '[package]\nname = "hello"\nversion = "0.1.0"\n' >Cargo.toml
    echo 'fn main() { println!("hello"); }' >src/main.rs
    unchanged hello 5 cargo run -q --offline
}

@test "git gc" {
    need_program git
    git init -q .
    seq 1000 >file
    git add file
    git -c user.name=test -c user.email=test@example.org commit -qm first
    unchanged '' 5 git gc -q
    contains "$(git count-objects -v)" 'in-pack: 3'
}

@test "xargs -P" {
    seq 40 >numbers
    unchanged 820 41 sh -c 'xargs -P8 -n1 echo <numbers | awk "{ sum += \$1 } END { print sum }"'
}

@test "a configure script" {
    need_program autoconf
    printf 'AC_INIT([demo], [1])\nAC_PROG_CC\nAC_CHECK_FUNC([fork], [echo found])\nAC_OUTPUT\n' >configure.ac
    autoconf
    unchanged found 100 ./configure -q
}

@test "static programs, and scripts with and without #!, under every source" {
    echo 'int puts(const char *); int main(void) { return puts("static") < 0; }' >static.c
    cc -static -o static static.c || skip "there is no static libc"
    printf '#!/bin/sh\necho "$0 $1"; ./static; :\n' >with
    printf 'echo "$0 $1"; ./with two; :\n' >without
    chmod +x with without
    for source in $(sources); do
        run -0 traced "$source" -- ./without one
        equal "$output" $'./without one\n./with two\nstatic'
        holds '.processes | length == 3 and all(.own | del(.["sharing-misses"]) | all(. > 0))'
    done
}
