#!/usr/bin/env bats
# Sampled stacks under perf, on page faults, which every machine can count.
#
# A task's first few samples always fit its buffer; the rest are kept only if papitree gets a CPU in
# time. So a test that needs more than the first few makes the workload --patient.
load helpers
load stacks

HOTSPOTS=$WORKLOADS/hotspots

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need_perf_events
}

# [EVENT=NAME] sample [OPTION]... -- COMMAND...
sample() {
    "$PAPITREE" --source=perf -e "${EVENT:-page-faults}" --stacks -o report --json run.json \
        --folded run.folded "$@"
}

# all_faults PATTERN FAULTS: the matching stacks stand for that many, give or take a few periods
all_faults() {
    near "$(events "$1")" "$2" 10
}

# At any one period, every tenth sample is light's, so each change of period can misplace at most one
# sample. Even at 4,000 faults to a sample, that is a standard deviation of 0.7 points.
@test "two functions that fault 9 to 1 get their shares and their callers, in the report too" {
    sample -- "$HOTSPOTS" --patient faults 300
    nine_to_one '^hotspots \([0-9]+\);_start;.*;main;faults'
    always_under ';main;faults;calls_heavy' heavy
    contains "$(<report)" 'samples of page-faults'
    matches "$(<report)" \
        " (8[5-9]|9[0-4])\.[0-9]% +[0-9]+  heavy \(hotspots.c:$(line_of hotspots heavy)\) from calls_heavy"$'\n'
}

@test "counts with --stacks are within 1% of those without" {
    "$PAPITREE" --source=perf -e page-faults -q --json plain.json -- "$HOTSPOTS" faults 100
    sample -- "$HOTSPOTS" faults 100
    near "$(field '.totals."page-faults"')" "$(field '.totals."page-faults"' plain.json)" 1
    near "$(field '.totals."page-faults"')" 100000 1
}

# The period starts at 0.25 ms, and on any machine has reached 0.8 ms after 50 samples.
@test "a busy process is sampled far less often than it was at first" {
    EVENT=task-clock sample -- "$HOTSPOTS" --patient clock 1000
    holds '.processes[0].profile.stacks | (map(.weight) | add) / (map(.samples) | add) > 500000'
}

@test "processes that live a millisecond have stacks, rooted in the tree" {
    sample -- sh -c "'$HOTSPOTS' faults 0; '$HOTSPOTS' faults 0; :"
    local shell id count
    shell=$(field '.processes[0].pid')
    for id in 1 2; do
        # Its last sample is less than one period of 23 before its end.
        count=$(field ".processes[$id].own.\"page-faults\"")
        between $((count - 22)) "$(events "^sh \($shell\);hotspots \($(field ".processes[$id].pid")\);")" "$count"
    done
}

@test "the weights of a short process add up to its count" {
    sample -- "$HOTSPOTS" faults 0
    holds '.processes[0] | .own."page-faults" - (.profile.stacks | map(.weight) | add) | 0 <= . and . < 23'
}

@test "a forked child is unwound with the mappings that it inherited" {
    sample -- "$HOTSPOTS" child 20
    always_under '^hotspots \([0-9]+\);hotspots \([0-9]+\);_start;.*;in_child;faults;calls_heavy' heavy
}

@test "a process that execs has the stacks of both programs, though they share their addresses" {
    build hotspots one -no-pie
    build hotspots two -no-pie -Dheavy=weighty
    sample -- ./one exec 2 ./two faults 20
    always_under '^two \([0-9]+\);_start;.*;main;before_exec;faults;calls_heavy' heavy
    always_under '^two \([0-9]+\);_start;.*;main;faults;calls_heavy' weighty
}

@test "a thread's samples belong to its process" {
    sample -- "$HOTSPOTS" thread 20 0
    always_under '^hotspots \([0-9]+\);.*;worker;faults;calls_heavy' heavy
}

@test "libraries that take turns at one address keep their own names, across threads" {
    build_plugin first
    build_plugin second
    sample -- "$HOTSPOTS" --patient plugins 20 ./first.so ./second.so
    always_under ';worker;entry;in_(first|second);faults;calls_heavy' heavy
    all_faults ';in_first;' 20000
    all_faults ';in_second;' 20000
}

@test "a stack goes through a signal handler to the code that was interrupted" {
    sample -- "$HOTSPOTS" handler 20
    always_under ';main;in_handler;.*;\[signal\];handler;faults;calls_heavy' heavy
}

@test "a stack goes through the vDSO" {
    grep -q '\[vdso\]' /proc/self/maps || skip "this kernel has no vDSO"
    EVENT=task-clock sample -- "$HOTSPOTS" --patient clock 1000
    # About half of some hundred samples fall there.
    between 5 "$(share ';main;reads_clock;clock_gettime;[^;]+$')" 100
}

@test "a stack goes through generated code that keeps a frame pointer" {
    sample -- "$HOTSPOTS" generated 20
    always_under ';generated;\[generated code\];faults;calls_heavy' heavy
}

@test "a static executable is unwound" {
    build hotspots static -static 2>/dev/null || skip "there is no static C library"
    sample -- ./static faults 20
    always_under ';_start;.*;main;faults;calls_heavy' heavy
}

@test "faults in the kernel are shown under the call that entered it" {
    "$PAPITREE" --source=perf -e page-faults --domain=all -q -- true 2>/dev/null ||
        skip "this user may not count kernel mode"
    sample --domain=all -- "$HOTSPOTS" --patient kernel 100
    between 80 "$(share ';main;reads_zeros;.+;\[kernel\]$')" 100
}

@test "C++ names are demangled" {
    need_program c++
    c++ -O2 -xc++ -o program - <<'END'
#include <cstdlib>
namespace shop { template <class T> struct Cart { void fill(int, T *); }; }
template <class T> __attribute__((noinline)) void shop::Cart<T>::fill(int n, T *to) {
    for (int i = 0; i < n; i += 512) ((volatile T *)to)[i] = 1;
}
template struct shop::Cart<long>;
int main() { for (int i = 0; i < 200; i++) shop::Cart<long>().fill(8192, new long[8192]); }
END
    sample -- ./program
    contains "$(<run.folded)" ';main;shop::Cart<long>::fill(int, long*)'
}

@test "a stripped binary's functions are shown by their offsets in the file" {
    build hotspots whole -fPIE -pie
    strip -o bare whole
    offset() { nm whole | sed -n "s/^0*\(.*\) T $1\$/\1/p"; }
    sample -- ./bare faults 20
    always_under ";bare\+0x$(offset faults);bare\+0x$(offset calls_heavy)" "bare\+0x$(offset heavy)"
}

@test "a separate debug file gives names and lines, unless it is another build's" {
    build hotspots program -g -Wl,--build-id
    objcopy --only-keep-debug --compress-debug-sections program program.debug
    objcopy --strip-all --add-gnu-debuglink=program.debug program
    sample -- ./program faults 20
    contains "$(<report)" "heavy (hotspots.c:$(line_of hotspots heavy))"

    build hotspots program.debug -g -O1 -Wl,--build-id
    sample -- ./program faults 20
    lacks "$(<run.folded)" heavy
}

@test "a binary that deletes itself still has its names" {
    cp "$HOTSPOTS" program
    sample -- ./program after 20 'rm program'
    always_under ';faults;calls_heavy' heavy
}

@test "a binary that is rebuilt under the same name gets the names of each build" {
    build hotspots one
    build hotspots two -O1 -Dheavy=weighty
    sample -- sh -c 'mv one program; ./program faults 20; mv two program; ./program faults 20; :'
    always_under ';faults;calls_heavy' heavy
    always_under ';faults;calls_heavy' weighty
}

@test "a binary that is overwritten or emptied after it ran is shown by offsets" {
    cp "$HOTSPOTS" emptied
    cp "$HOTSPOTS" overwritten
    sample -- sh -c "./emptied --patient faults 20; ./overwritten --patient faults 20
        : >emptied; cat '$HAZARDS' >overwritten"
    all_faults ';emptied\+0x[0-9a-f]+$' 20000
    all_faults ';overwritten\+0x[0-9a-f]+$' 20000
    lacks "$(<run.folded)" heavy
    contains "$(field .notices)" 'emptied gives its functions no names: it was overwritten'
}

@test "a binary with a damaged table of lines or of unwind rules keeps its functions' names" {
    local section offset size
    for section in eh_frame eh_frame_hdr debug_info debug_abbrev debug_line debug_line_str; do
        cp "$HOTSPOTS" program
        read -r offset size < <(readelf -SW program | sed 's/^.*\] //' |
            awk -v name=".$section" '$1 == name { print $4, $5 }') || continue
        printf '%*s' $((16#$size)) '' |
            dd of=program bs=4096 seek=$((16#$offset)) oflag=seek_bytes conv=notrunc status=none
        sample -- ./program --patient faults 2
        all_faults ';(heavy|light)$' 2000
    done
}

@test "more programs than papitree keeps open all keep their names" {
    # shellcheck disable=SC2016
    sample -- sh -c 'for i in $(seq 100); do cp "$0" p$i; ./p$i faults 1; rm p$i; done' "$HOTSPOTS"
    holds '[.processes[] | select(.argv[1] == "faults" and any(.profile.frames[]; .function == "heavy"))] | length == 100'
}

@test "where no row lists functions, those of the whole run are listed" {
    sample --by-program -- sh -c "'$HOTSPOTS' faults 20; '$HOTSPOTS' faults 20; :"
    matches "$(<report)" $'In all processes together[^\n]*\n[ 0-9.%]+heavy [^\n]* from calls_heavy\n'
    "$PAPITREE" --load run.json -o loaded
    lacks "$(<loaded)" together
}

@test "a corrupt stack is shortened" {
    local seed
    for seed in {1..12}; do
        sample -- "$HOTSPOTS" corrupt 5 "$seed"
        always_under ';scribble;faults;calls_heavy' heavy
        equal "$(events ';main;.*;heavy$')" 0
    done
}

@test "very deep recursion keeps its innermost frames, and says that it is shortened" {
    sample -- "$HOTSPOTS" deep 20
    always_under '^hotspots \([0-9]+\);\[truncated\](;recurse){100,};faults;calls_heavy' heavy
}

@test "samples that papitree was too late for are counted as lost" {
    sample -- "$HOTSPOTS" frozen 20
    holds '.processes[0].profile.lost_samples > 500'
    near "$(field '.processes[0].profile | .lost_samples + (.stacks | map(.samples) | add)')" \
        '(20000 / 23)' 5
    matches "$(<report)" 'samples, and [0-9]+ lost'
}

# The thread waits up to 70 ms for a sleeper's buffer, and its patience alone takes 300 ms.
@test "a busy thread among hundreds of sleeping ones is sampled within the locked-memory limit" {
    ulimit -l 64
    sample -- "$HOTSPOTS" --patient thread 300 400
    always_under ';worker;faults;calls_heavy' heavy
    between 50 "$(share ';heavy$')" 100
}

@test "a process that is joined has stacks" {
    "$HOTSPOTS" after 20 'touch ready; until [ -e go ]; do sleep 0.05; done' 3>&- &
    local pid=$!
    eventually test -e ready
    (eventually grep -q '^TracerPid:.[1-9]' "/proc/$pid/status"; touch go) 3>&- &
    run sample -p "$pid"
    [[ $output != *ptrace_scope* ]] || { touch go && skip "Yama forbids joining"; }
    always_under ';faults;calls_heavy' heavy
}

@test "a saved run gives the same stacks and the same report" {
    sample -- "$HOTSPOTS" child 20
    "$PAPITREE" --load run.json -o loaded --folded loaded.folded
    diff run.folded loaded.folded
    diff report loaded
}

@test "names can't break a folded line or a terminal" {
    local name=$'a;b \e[31m\nc'
    build hotspots "$name" -s
    sample -- "./$name" faults 20
    lacks "$(cat run.folded report)" $'\e'
    equal "$(grep -cvE '^a:b [^;]+ \([0-9]+\)(;[^;]+)+ [0-9]+$' run.folded)" 0
}

@test "a miss event of the recipe is sampled by default" {
    "$FAKE_PMU" --stacks -o report --json run.json --folded run.folded -- "$HOTSPOTS" faults 200
    holds '.source == "perf" and .sampled_event == "l1d-misses"'
    contains "$(<report)" 'samples of l1d-misses'
    between 50 "$(share ';main;faults;calls_(heavy|light);')" 100
}

@test "a hybrid CPU is sampled on whichever type of core a task runs" {
    need_program taskset
    local cpu
    for cpu in 0 1; do
        taskset -c "$cpu" true 2>/dev/null || skip "CPU $cpu is not available"
        FAKE_PMU_CPU=alder-lake "$FAKE_PMU" -q --folded run.folded -- \
            taskset -c "$cpu" "$HOTSPOTS" faults 100
        between 50 "$(share ';main;faults;calls_(heavy|light);')" 100
    done
}
