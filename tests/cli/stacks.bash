# For tests of call stacks, on the host and in the guest. Patterns are extended regular expressions.

# events PATTERN: the sum of the matching stacks in run.folded
events() {
    PATTERN=$1 awk '{ events = $NF; sub(/ [0-9]+$/, "") }
        $0 ~ ENVIRON["PATTERN"] { sum += events } END { printf "%.0f\n", sum }' run.folded
}

# share PATTERN: the same, as a percentage of all
share() {
    jq -n "100 * $(events "$1") / $(events .)"
}

# always_under CALLERS FUNCTION: the function has samples, and all have these callers
always_under() {
    between 1 "$(events ";$2\$")" infinite
    equal "$(grep -E ";$2 [0-9]+\$" run.folded | grep -vE "$1;$2 [0-9]+\$")" ''
}

# nine_to_one CALLERS: the split that the hotspots workload makes
nine_to_one() {
    between 85 "$(share "$1;calls_heavy;heavy\$")" 95
    between 5 "$(share "$1;calls_light;light\$")" 15
}

# crash_of INDEX: a process's crash stack in run.json, innermost first, with spaces between
crash_of() {
    field ".processes[$1].crash // [] | map(.function) | join(\" \")"
}

# matches TEXT PATTERN
matches() {
    [[ $1 =~ $2 ]] && return
    printf 'expected to match: %s\ngot: %s\n' "$2" "$1" >&2
    return 1
}

# line_of WORKLOAD FUNCTION: the number of the line that a comment marks
line_of() {
    grep -n "line of $2 " "$ROOT/tests/workloads/$1.c" | cut -d: -f1
}

# build WORKLOAD OUTPUT [FLAG]...
build() {
    need_program cc
    cc -std=gnu11 -D_GNU_SOURCE -O2 -fomit-frame-pointer -pthread -o "$2" \
        "$ROOT/tests/workloads/$1.c" "${@:3}"
}

# build_plugin NAME: NAME.so, whose entry() calls back through in_NAME()
build_plugin() {
    need_program cc
    cc -O2 -fomit-frame-pointer -fno-optimize-sibling-calls -fPIC -shared -o "$1.so" -xc - <<END
static __attribute__((noinline)) void in_$1(void (*work)(void)) { work(); }
void entry(void (*work)(void)) { in_$1(work); }
END
}

# The innermost three frames of the heaviest stack, as FUNCTION:LINE.
heaviest_stack() {
    # shellcheck disable=SC2016
    field '.processes[0].profile | .frames as $all | .stacks | max_by(.weight) |
        [$all[.frames[:3][]] | "\(.function):\(.line)"] | join(" ")'
}

# The sources that can sample here.
sampling_sources() {
    ! has_perf_events || echo perf
    ! has_sim || [[ $(uname -m) != x86_64 ]] || echo sim
}

# [EVENT=NAME] sample_with SOURCE COMMAND...: perf samples page faults, and sim its cost
sample_with() {
    local event=()
    [[ $1 == sim ]] || event=(-e "${EVENT:-page-faults}")
    echo "under $1: ${*:2}"
    "$PAPITREE" --source="$1" "${event[@]}" -o report --json run.json --folded run.folded -- "${@:2}"
    rm -f "/tmp/perf-$(field '.processes[0].pid').map"
}

# build_go OUTPUT [FLAG]...
build_go() {
    need_program go
    GOCACHE=$BATS_RUN_TMPDIR/go GO111MODULE=off go build -o "$1" "${@:2}" \
        "$ROOT/tests/workloads/goroutines.go"
}
