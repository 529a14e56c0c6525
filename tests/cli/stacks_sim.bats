#!/usr/bin/env bats
# Stacks sampled on simulated misses.
load helpers
load stacks

HOTSPOTS=$WORKLOADS/hotspots

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need_sim
}

# sample COMMAND...
sample() {
    "$PAPITREE" --source=sim --stacks -o report --json run.json --folded run.folded -- "$@"
}

# 2,400 samples at random gaps: a share has a standard deviation of 0.6 points.
@test "two functions that miss 9 to 1 get their shares and their callers, and the weights add up" {
    sample "$HOTSPOTS" --patient misses 20000
    nine_to_one '^hotspots \([0-9]+\);_start;.*;main;misses'
    always_under ';main;misses;calls_heavy' heavy
    contains "$(<report)" "heavy (hotspots.c:$(line_of hotspots heavy)) from calls_heavy"
    near "$(events .)" "$(field '.totals[.sampled_event]')" 5
}

@test "a sample belongs to the instruction that missed, among others in a straight line of code" {
    need_program cc
    cat >inlined.c <<'EOF'
volatile long near[8], far[1 << 21];
static inline __attribute__((always_inline)) long fetch(unsigned long at) {
    return far[at >> 43];
}
int main(void) {
    for (unsigned long i = 0, at = 1; i < 200000; i++) {
        near[0] = at *= 6364136223846793005;
        near[1] = fetch(at);
        near[2] = i;
    }
}
EOF
    cc -O2 -g -o inlined inlined.c
    "$PAPITREE" --source=sim -e l1d-misses --stacks -q --json run.json --folded run.folded -- ./inlined
    between 95 "$(share ';main;fetch$')" 100
    matches "$(heaviest_stack)" '^fetch:3 main:8 '
}

# No gap is longer than a tenth of the misses so far, or 192.
@test "a process with a few thousand misses has stacks that account for them" {
    sample "$HOTSPOTS" misses 2
    always_under ';main;misses;calls_heavy' heavy
    near "$(events .)" "$(field '.totals[.sampled_event]')" 12
}

@test "simulated counts with --stacks are within 1% of those without" {
    "$PAPITREE" --source=sim -q --json plain.json -- "$HOTSPOTS" misses 1000
    sample "$HOTSPOTS" misses 1000
    local event
    for event in instructions l1d-accesses l1d-misses; do
        near "$(field ".totals.\"$event\"")" "$(field ".totals.\"$event\"" plain.json)" 1
    done
}

@test "simulated stacks follow exec and fork" {
    sample sh -c "exec '$HOTSPOTS' child 100"
    always_under '^hotspots \([0-9]+\);hotspots \([0-9]+\);_start;.*;in_child;faults;calls_heavy' heavy
}

@test "simulated stacks follow threads and dlopen" {
    build_plugin first
    build_plugin second
    sample "$HOTSPOTS" plugins 100 ./first.so ./second.so
    always_under ';worker;entry;in_(first|second);faults;calls_heavy' heavy
    between 25 "$(share ';in_first;')" 75
    between 25 "$(share ';in_second;')" 75
}

@test "a simulated stack that is corrupt or very deep is shortened" {
    sample "$HOTSPOTS" corrupt 100 1
    always_under ';scribble;faults;calls_heavy' heavy
    sample "$HOTSPOTS" deep 100
    always_under ';\[truncated\](;recurse){100,};faults;calls_heavy' heavy
}
