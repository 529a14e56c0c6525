#!/usr/bin/env bats
# The cost in time and memory of 100,000 processes is in scripts/bench.
# shellcheck disable=SC2154
load hazards

need_descriptors() {
    need_perf_events
    (($(ulimit -Hn) >= $1)) || skip "the hard limit on open files is below $1"
}

all_counted() {
    holds 'all(.processes[]; .status == null and .own["page-faults"] > 0)'
}

@test "3,000 processes alive at once are all counted, beyond the soft limit on files" {
    need_descriptors 3100
    ulimit -Sn 1024
    for source in perf papi; do
        traced "$source" -e page-faults -- "$HAZARDS" alive 3000
        summarise 0
        equal "$shape" '3001 1 0'
        all_counted
    done
}

@test "2,000 threads are all counted" {
    need_descriptors 2100
    for source in perf papi; do
        traced "$source" -e page-faults -- "$HAZARDS" threads 2000
        summarise 0
        equal "$shape" '1 1 2000'
        all_counted
    done
}

@test "a tree 1,000 deep is counted and printed" {
    need_descriptors 1100
    # Forks without an exec make the kernel's own cost grow with the cube of the depth.
    # shellcheck disable=SC2016
    printf '#!/bin/sh\n[ $1 = 0 ] || ./deep $(($1 - 1))\nexit\n' >deep
    chmod +x deep
    for source in perf papi; do
        traced "$source" -e page-faults -o report -- ./deep 1000
        holds '.processes | length == 1001 and (.[1:] | all(.parent == .id - 1))'
        all_counted
        equal "$(grep -c 'deep [0-9]*$' report)" 1001
    done
}

@test "out of descriptors, rows are not counted and the command is unharmed" {
    need_perf_events
    ulimit -n 64
    for source in perf papi; do
        traced "$source" -e page-faults -- sh -c "$HAZARDS alive 100 && $HAZARDS threads 100 && /bin/true; exit \$?"
        summarise 0
        equal "$shape" '104 4 100'
        holds '.processes | map(select(.own["page-faults"] == null)) | length > 36 and
            all(.status["page-faults"] | .state == "not-counted" and (.reason | test("descriptors|files")))'
        holds '.processes | all(.max_rss_kib > 0) and .[-1].own["page-faults"] > 0'
        equal "$(field '.status["page-faults"].state')" partial
    done
}

# loads_read QUOTA: how often papitree asks whether a CPU is spare, with this as cpu.max
loads_read() {
    # shellcheck disable=SC2016
    ASAN_OPTIONS=detect_leaks=0 unshare -Urm sh -c \
        'mount -t tmpfs none /sys/fs/cgroup && echo "$0" >/sys/fs/cgroup/cpu.max && exec "$@"' "$1" \
        strace -o calls -y -e pread64 "$PAPITREE" -q --source=none -- "$WORKLOADS/spawner" 200 /bin/true
    grep -c /proc/loadavg calls || true
}

@test "under a container's quota of one CPU, papitree never polls" {
    need_program strace
    (($(nproc) > 1)) || skip "with one CPU it never polls anyway"
    unshare -Urm mount -t tmpfs none /sys/fs/cgroup || skip "user namespaces are not available"
    between 1 "$(loads_read 'max 100000')" 1e9
    equal "$(loads_read '150000 100000')" 0
}
