#!/usr/bin/env bats
# Runs the commands that the README and docs/ show, and checks their links.
# shellcheck disable=SC2154
load ../cli/helpers

# The indented lines of a page that start a papitree, but for a synopsis's.
examples_in() {
    sed -nE '/^## Synopsis/,/^## /d
        s/^    (\$ )?((build\/)?papitree .*|(timeout|mpirun) .*papitree .*)/\2/p' "$1"
}

# What the examples take for granted, kept small so that simulating it is quick.
furnish() {
    printf 'all: a b\na b:\n\t@sort in >/dev/null\n' >Makefile
    seq 1000 >in
    printf '#!/bin/sh\nexec %s cache 5\n' "$HAZARDS" >benchmark
    chmod +x benchmark
    ln -s "$BUILD" build
    tee old.json <"$ROOT/tests/fixtures/saved-by-0.1.0.json" >new.json
}

teardown() {
    [[ -z ${server_pid-} ]] || kill "$server_pid"
}

run_example() {
    [[ $1 != mpirun* ]] || command -v mpirun >/dev/null || return 0
    run bash -c "$1"
    [[ $status == 0 || ($status == 124 && $1 == timeout*) ]] && return
    [[ $status == 125 && $1 == *' -p '* && $output == *Yama* ]] && return
    # An example that needs hardware counters gets simulated ones of the kernel's kind.
    [[ $status == 125 && $output == *counters* ]] && PATH=$BATS_TEST_TMPDIR/fake:$PATH bash -c "$1"
}

@test "every example runs" {
    need_sim
    need_perf_events
    mkdir fake
    ln -s "$FAKE_PMU" fake/papitree
    sleep 600 3>&- &
    export server_pid=$! PATH=$BUILD:$PATH
    count=0
    for page in "$ROOT"/README.md "$ROOT"/docs/*.md; do
        cd "$(mktemp -dp "$BATS_TEST_TMPDIR")"
        furnish
        mapfile -t examples < <(examples_in "$page")
        for example in "${examples[@]}"; do
            echo "${page##*/}: $example"
            run_example "$example"
            ((++count))
        done
    done
    between 30 "$count" 200
}

@test "the library's example compiles" {
    {
        printf '#include <papitree.h>\n#include <stdio.h>\n#include <unistd.h>\n'
        # shellcheck disable=SC2016
        sed -n '/^```c$/,/^```$/ { /^```/!p }' "$ROOT/docs/library.md"
    } >example.c
    grep -q papitree_open example.c
    cc -Wall -Werror -I"$ROOT/include" -c example.c
}

@test "every link leads to a file and a heading, and the README lists every page" {
    for page in "$ROOT"/README.md "$ROOT"/docs/*.md; do
        while IFS='#' read -r file anchor; do
            target=$(dirname "$page")/${file:-${page##*/}}
            echo "${page##*/} links to $file#$anchor"
            [[ -e $target ]]
            [[ -z $anchor ]] || sed -n 's/^#* //p' "$target" | tr 'A-Z ' 'a-z-' |
                tr -cd 'a-z0-9_\n-' | grep -qxe "$anchor"
        done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$page")
        [[ $page == */README.md ]] || grep -qF "(docs/${page##*/})" "$ROOT/README.md"
    done
}
