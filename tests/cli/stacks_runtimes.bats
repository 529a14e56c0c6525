#!/usr/bin/env bats
# Programs that switch stacks, interpret, or make or move code, under perf and under the simulator.
load helpers
load stacks

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    SOURCES=$(sampling_sources)
    [[ $SOURCES ]] || skip "neither perf nor the translator can sample here"
}

need_x86() {
    [[ $(uname -m) == x86_64 ]] || skip "the workload has x86-64 instructions"
}

@test "each fiber has its own callers, and never its scheduler's" {
    need_x86
    local source mode side
    for source in $SOURCES; do
        for mode in ucontext carved jumps; do
            sample_with "$source" "$WORKLOADS/fibers" "$mode"
            always_under '\);[^;]+;run_(left;left|right;right)_step;touch' touch_pages
            for side in left right; do between 25 "$(share ";run_$side;${side}_step;touch")" 75; done
            [[ $mode == jumps ]] || equal "$(events 'truncated.*;touch')" 0
        done
    done
}

@test "simulated stacks are whole after longjmp or deep recursion, and over large frames and signal stacks" {
    need_translator
    local case
    for case in 'longjmp _start;.*;main;after_longjmp' 'deep _start;.*;main;after_recursion;touch' \
        'large [^[]*;large_frame;touch' 'altstack _start;.*;main;on_signal_stack;.*;handler;touch'; do
        sample_with sim "$WORKLOADS/fibers" "${case% *}"
        always_under "\\);${case#* }" touch_pages
    done
}

@test "a goroutine has its own callers, with their names and lines even if the program is stripped" {
    need_x86
    local source line
    line=$(grep -n 'line of touch' "$ROOT/tests/workloads/goroutines.go" | cut -d: -f1)
    build_go program -ldflags='-s -w'
    for source in $SOURCES; do
        GODEBUG=disablethp=1 sample_with "$source" ./program
        always_under '\);runtime.goexit;[^;]*;main.worker(;main.descend){6}' main.touch
        matches "$(heaviest_stack)" "^main.touch:$line "
    done
}

@test "code that mprotect or a memfd made executable is named by its perf map" {
    need_x86
    local source mode
    for source in $SOURCES; do
        for mode in mprotect memfd; do
            sample_with "$source" "$WORKLOADS/moved_code" "$mode"
            always_under '\);_start;.*;main' compiled_sweep
        done
    done
}

@test "a program's own code keeps its names when it is moved, or copied into anonymous memory" {
    need_x86
    local source mode
    for source in $SOURCES; do
        for mode in mremap copy; do
            sample_with "$source" "$WORKLOADS/moved_code" "$mode"
            always_under '\);_start;.*;main' sweep
            between 50 "$(share ';sweep$')" 100
        done
    done
}

@test "node's functions are named with the options that the report advises" {
    need_program node
    local source script='
        function stride(a, from) { for (let i = from; i < from + 1e5; i++) a[(i * 4099) & 0x7fffff]++; }
        function strides() { const a = new Int32Array(1 << 23); for (let i = 0; i < 40; i++) stride(a, i * 1e5); }
        strides();'
    for source in $SOURCES; do
        sample_with "$source" node -e "$script"
        contains "$(field .notices)" 'node --perf-basic-prof --interpreted-frames-native-stack'
        sample_with "$source" node --perf-basic-prof --interpreted-frames-native-stack -e "$script"
        between 30 "$(share 'strides[^;]*(;[^;]*stride [^;]*)?$')" 100
        lacks "$(field .notices)" perf-basic-prof
    done
}

@test "Python's functions and their callers are named with the option that the report advises" {
    need_x86
    local source python script='
def fill(): return {str(i) for i in range(150000)}
def outer(): return fill()
outer()'
    for python in python3 python3.{14,13,12} ''; do
        "$python" -c 'import sys, sysconfig as c; sys.exit(not c.get_config_var("PY_HAVE_PERF_TRAMPOLINE"))' \
            2>/dev/null && break
    done
    [[ $python ]] || skip "-X perf needs Python 3.12"
    python=$("$python" -c 'import sys; print(sys.executable)')
    for source in $SOURCES; do
        sample_with "$source" "$python" -S -c "$script"
        contains "$(field .notices)" 'with -X perf'
        sample_with "$source" "$python" -S -X perf -c "$script"
        between 30 "$(share ';py::outer:.*;py::fill:')" 100
        lacks "$(field .notices)" '-X perf'
    done
}

@test "Java's methods are named with the options that the report advises" {
    need_program javac
    cat >Strides.java <<'END'
class Strides {
    static void stride(int[] a, int from) { for (int i = from; i < from + 100000; i++) a[(i * 4099) & 0x7fffff]++; }
    public static void main(String[] args) { int[] a = new int[1 << 23]; for (int i = 0; i < 100; i++) stride(a, i * 100000); }
}
END
    javac Strides.java
    java -XX:+UnlockDiagnosticVMOptions -XX:-DumpPerfMapAtExit -version 2>/dev/null || skip "perf maps need Java 17"
    local source
    for source in $SOURCES; do
        EVENT=task-clock sample_with "$source" java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
            -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer Strides
        between 15 "$(share ';JavaMain;.*Strides.stride[^;]*$')" 100
    done
}
