#!/usr/bin/env bats
# Stacks sampled on the simulated cost.
load helpers
load sim
load stacks

HOTSPOTS=$WORKLOADS/hotspots

# [ENGINE=NAME] sample COMMAND...
sample() {
    "$PAPITREE" --source=sim ${ENGINE:+"--sim-engine=$ENGINE"} --stacks -o report --json run.json \
        --folded run.folded -- "$@"
}

# With 500 samples at random gaps, a share has a standard deviation of 1.3 points.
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
    for ENGINE in $(engines); do
        sim -e l1d-misses --folded run.folded -- ./inlined
        between 95 "$(share ';main;fetch$')" 100
        matches "$ENGINE $(heaviest_stack)" "^$ENGINE fetch:3 main:8 "
    done
}

# What follows the last sample is less than a gap, which is at most a tenth of the cost so far.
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
    for ENGINE in $(engines); do
        sample sh -c "exec '$HOTSPOTS' child 100"
        always_under '^hotspots \([0-9]+\);hotspots \([0-9]+\);_start;.*;in_child;faults;calls_heavy' heavy
    done
}

@test "simulated stacks go through a signal handler, and through generated code with its name" {
    for ENGINE in $(engines); do
        sample "$HOTSPOTS" handler 30
        always_under ';main;in_handler;.*;handler;faults;calls_heavy' heavy
    done
    need_translator
    ENGINE=translator sample "$HOTSPOTS" generated 30 'START 20 compiled'
    rm "/tmp/perf-$(field '.processes[0].pid').map"
    always_under ';main;generated;compiled;faults;calls_heavy' heavy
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
