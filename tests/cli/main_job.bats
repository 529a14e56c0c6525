#!/usr/bin/env bats
# shellcheck disable=SC2154
load helpers

adds_up() {
    holds '. as $run | .totals | to_entries |
        all(.key as $event | .value == ($run.processes | map(.own[$event]) | add))'
}

@test "a parallel build gives a tree with hit rates, and the objects of a native build" {
    need_zlib_examples
    need_sim
    build=(make -s -j4 -f "$ROOT/tests/workloads/zlib-examples.mk" CC=gcc)
    mkdir native
    "${build[@]}" -C native
    "$PAPITREE" -o report --json run.json -- "${build[@]}"

    for object in native/*.o; do cmp "$object" "${object#native/}"; done
    equal "$(field '.processes as $all | $all[1:] |
        map([$all[.parent], .] | map(.argv[0] | sub(".*/"; "")) | join(">")) |
        group_by(.) | map("\(length) \(.[0])") | join(", ")')" '11 gcc>as, 11 gcc>cc1, 11 make>gcc'
    adds_up
    for object in native/*.o; do
        name=$(basename "$object" .o)
        grep -E "([0-9]%.*){3}cc1 .*\b$name\.c" report
    done
}

@test "each stage of a pipeline has a row" {
    seq 2000 | sed 's/.$//' >in
    "$PAPITREE" -o report --json run.json -- bash -c 'sort < in | uniq -c | sort -rn | gzip > out'
    equal "$(zcat out)" "$(sort <in | uniq -c | sort -rn)"
    equal "$(field '.processes[1:] | map([.parent, .argv[]] | join(" "))')" \
        '["0 sort","0 uniq -c","0 sort -rn","0 gzip"]'
    for stage in 'sort' 'uniq -c' 'sort -rn' 'gzip'; do grep -E "─ $stage$" report; done
    adds_up
}

@test "a whole build's page faults are within 2% of perf stat's" {
    need_zlib_examples
    need_perf_events
    need_program perf
    build=(make -sB -j4 -f "$ROOT/tests/workloads/zlib-examples.mk")
    perf stat -x, -o peer -e page-faults:u "${build[@]}" || skip "perf doesn't run on this kernel"
    "$PAPITREE" -q -e page-faults --json run.json -- "${build[@]}"
    near "$(field '.totals["page-faults"]')" "$(grep page-faults peer | cut -d, -f1)" 2
}

@test "time and peak memory are each process's own" {
    "$PAPITREE" -q --source=none --json run.json -- sh -c "$HAZARDS pages 0 25000; :"
    page_kib=$(($(getconf PAGESIZE) / 1024))
    between $((25000 * page_kib - 1000)) "$(field '.processes[2].max_rss_kib')" $((25000 * page_kib + 5000))
    between 1 "$(field '.processes[1].max_rss_kib')" 5000
    holds '.processes[2].cpu_ns > .processes[1].cpu_ns and .processes[1].cpu_ns > 0'
}
