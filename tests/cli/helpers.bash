# Shared by every test file. Each test runs in an empty folder of its own.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(cd "$ROOT" && realpath -m "${BUILD:-build}")
export ROOT BUILD
export PAPITREE=$BUILD/papitree
export FAKE_PMU=$BUILD/tests/papitree-fake-pmu
export WORKLOADS=$BUILD/tests/workloads
export HAZARDS=$WORKLOADS/hazards
export LC_ALL=C.UTF-8
unset PAPITREE_SOURCE NO_COLOR COLUMNS MAKEFLAGS MAKELEVEL MFLAGS CC CFLAGS LDFLAGS WORKLOAD_CC

# Tests expect `cc` to start cc1 and as, which ccache would not. Only builds of papitree may use it.
export PATH_FOR_BUILDS=${PATH_FOR_BUILDS:-$PATH}
PATH=${PATH//\/usr\/lib\/ccache:/}

# Open MPI refuses to run as root, or with more ranks than CPUs. The last is version 5's spelling.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# equal ACTUAL EXPECTED
equal() {
    [[ $1 == "$2" ]] && return
    printf 'expected: %s\n     got: %s\n' "$2" "$1" >&2
    return 1
}

# contains TEXT PART
contains() {
    [[ $1 == *"$2"* ]] && return
    printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2
    return 1
}

# lacks TEXT PART
lacks() {
    [[ $1 != *"$2"* ]] && return
    printf 'expected not to find: %s\nin: %s\n' "$2" "$1" >&2
    return 1
}

# between LOW NUMBER HIGH
between() {
    jq -en "$2 | type == \"number\" and $1 <= . and . <= $3" >/dev/null && return
    echo "expected $2 to be from $1 to $3" >&2
    return 1
}

# near NUMBER EXPECTED PERCENT
near() {
    between "$2 * (1 - $3 / 100)" "$1" "$2 * (1 + $3 / 100)"
}

# field FILTER [FILE]: a part of a saved run, by default run.json
field() {
    jq -cr "$1" "${2:-run.json}"
}

# holds FILTER [FILE]: the filter must give true
holds() {
    equal "$1: $(field "$@")" "$1: true"
}

# eventually COMMAND...: waits up to 30 s for the command to succeed
eventually() {
    local try
    for ((try = 0; try < 600; try++)); do
        "$@" 2>/dev/null && return
        sleep 0.05
    done
    echo "never came true: $*" >&2
    return 1
}

has_translator() {
    [[ $(<"$BUILD/settings") == *-DHAVE_TRANSLATOR* ]]
}

has_sim() {
    has_translator || compgen -G "$BUILD/libexec/papitree/sim-*" >/dev/null
}

# Only some distributions' kernels refuse everything at 3 and above, so perf decides.
has_perf_events() {
    (($(</proc/sys/kernel/perf_event_paranoid) <= 2 || EUID == 0)) ||
        perf stat -e page-faults:u true 2>/dev/null
}

need_sim() {
    has_sim || skip "built without a simulator"
}

need_translator() {
    has_translator || skip "the translator is built only on x86-64, with Zydis 4"
}

need_perf_events() {
    has_perf_events || skip "kernel.perf_event_paranoid forbids this user to count"
}

need_program() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

# The one-letter state of a process, or nothing once it is gone.
state_of() {
    sed -n 's/^State:\t\(.\).*/\1/p' "/proc/$1/status" 2>/dev/null
}

is_in_state() {
    [[ $(state_of "$1") == ["$2"] ]]
}

tracer_of() {
    sed -n 's/^TracerPid:\t//p' "/proc/$1/status"
}

# The sources of tests/workloads/zlib-examples.mk.
need_zlib_examples() {
    [[ -e /usr/share/doc/zlib1g-dev/examples/gun.c ]] || skip "zlib1g-dev's examples are not installed"
}
