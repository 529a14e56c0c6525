# Which function a sample counts in, the other views of functions, and the links from lines to data.
# shellcheck disable=SC2016
load helpers
load made_runs
load report

# `sampled` takes [WEIGHT, FRAME...] for each stack, innermost first, at one sample for 10 events.
FRAMES='def at($function; $line): {$function, object: "/t/app", file: "/t/app.c", $line};
    def inlined: .inlined = true;
    def header($function): {$function, object: "/t/app", file: "/usr/include/c++/12/map", line: 9};
    def libc($function): {$function, object: "/usr/lib/x86_64-linux-gnu/libc.so.6"};
    def sampled($stacks): ([$stacks[][1:][]] | unique) as $frames
        | .profile = {$frames, stacks: [$stacks[] | {weight: .[0], samples: (.[0] / 10),
            frames: [.[1:][] as $frame | $frames | index([$frame])]}]};
    def app: process(null; ["app"]; counts(10000; 1000));
    def saved: run | simulated | .sampled_event = "l1d-misses";'

# stacks STACKS [FILTER]: run.json, with one process
stacks() {
    made_run run.json "$FRAMES [app | sampled([$1])] | saved | ${2:-.}"
}

# What stands under the first row, with its spaces squeezed.
functions() {
    report "$@" | sed -n '/ samples/,/^ *total/p' | sed '1d; /^ *total/,$d' | tr -s ' ' | sed 's/^ //'
}

@test "inlined intrinsics and helpers count in the function that has them, and keep their lines" {
    stacks '[300, (header("_mm_max") | inlined), at("align"; 20), at("main"; 40)],
        [250, (header("_mm_add") | inlined), (at("score"; 5) | .file = "/t/score.h" | inlined), at("align"; 21), at("main"; 40)],
        [100, (at("score"; 5) | .file = "/t/score.h" | inlined), at("align"; 22), at("main"; 40)],
        [350, at("load"; 30), (at("setup"; 35) | inlined), at("main"; 39)]' \
        '.source_files = [{path: "/t/app.c", state: "current", lines: [{number: 20, text: "max"}, {number: 30, text: "read"}]},
            {path: "/t/score.h", state: "current", lines: [{number: 5, text: "add"}]}]'
    equal "$(functions)" "65.0% 65 align, in inlined score (score.h:5) from main
35.0% 5 | add
app.c:
30.0% 20 | max
35.0% 35 load (app.c:30) from main
35.0% 30 | read"
}

@test "the user's code that is inlined into a library's function keeps its own name" {
    stacks '[1000, (at("less"; 3) | inlined), header("std::sort"), at("main"; 40)]'
    equal "$(functions)" "100.0% 100 less (app.c:3) from std::sort"
}

@test "a library's function has a row for each of the user's functions that led to it" {
    stacks '[350, header("std::left"), header("std::find"), at("sum"; 7), at("main"; 40)],
        [250, header("std::left"), header("std::find"), at("probe"; 12), at("main"; 41)],
        [300, libc("memcpy"), at("load"; 30), at("main"; 39)], [100, libc("memcpy"), libc("exit")]'
    equal "$(functions)" "35.0% 35 std::left via sum (app.c:7)
30.0% 30 memcpy via load (app.c:30)
25.0% 25 std::left via probe (app.c:12)
10.0% 10 memcpy (libc.so.6) from exit"
}

@test "a library's function that is light in each of many callers is listed once" {
    stacks '[8000, at("main"; 1)], (range(200) as $n | [10, libc("malloc"), at("f\($n)"; 2)])'
    contains "$(functions | line malloc)" "20.0% 200 malloc (libc.so.6) from f0"
}

@test "--callees counts a recursive function once, and leaves out what starts the process" {
    local start='libc("__libc_start_main"), {function: "_start", object: "/t/app"}'
    stacks "[600, at(\"walk\"; 3), at(\"walk\"; 4), at(\"walk\"; 4), at(\"main\"; 40), $start],
        [300, libc(\"memcpy\"), at(\"walk\"; 5), at(\"main\"; 40), $start], [100, at(\"main\"; 41), $start]"
    equal "$(functions --callees)" "100.0% 10.0% 100 main (app.c:40) from __libc_start_main
90.0% 60.0% 90 walk (app.c:4) from main
30.0% 30.0% 30 memcpy (libc.so.6) from walk"
    contains "$(report --callees)" "100 samples, with callees and without:"
    stacks "[100, libc(\"free\"), libc(\"exit\"), $start]"
    equal "$(functions --callees | cut -d' ' -f4 | xargs)" "exit free"
}

@test "--functions lists as many as it is asked for, however small" {
    stacks '[100000, at("main"; 1)], (range(30) as $n | [2000 - 60 * $n, at("f\($n)"; 2)])'
    equal "$(functions | wc -l) $(functions --functions 28 | wc -l) $(functions --functions 2000000000 | wc -l)" "5 28 31"
    stacks '[10, at("main"; 1)]' 'del(.sampled_event)'
    refused "holds no call stacks" --load run.json --functions 3
}

# The heaviest line reads only a, and three lighter ones make b the heaviest object.
two_arrays() {
    made_run run.json "$FRAMES"'def use($frame; $weight): {$frame, $weight, samples: ($weight / 10)};
        def block($line; $uses): {kind: "heap", allocation: [libc("calloc"), header("std::vector"), at("make"; $line)],
            bytes: 4096, blocks: 1, $uses, weight: ([$uses[].weight] | add), samples: ([$uses[].samples] | add)};
        [app | sampled([[400, at("chase"; 10)], (range(3) as $n | [200, at("scan\($n)"; 20 + $n)])])
         | .data = [(block(2; [range(3) as $n | use(at("scan\($n)"; 20 + $n); 200)]
                        | .[0].cause = {kind: "tlb-misses", share: 0.8}) | .cause = {kind: "scattered", share: 0.7}),
                    (block(1; [use(at("chase"; 10); 400)]) | .cause = {kind: "pointer-chasing", share: 0.9})]]
        | saved | '"$1"
}

@test "a line names the data that it touches, with the cause on that line, and data its lines" {
    two_arrays .
    equal "$(functions | head -n 6)" "40.0% 40 chase (app.c:10)
that line: 100% on 1 block from make (app.c:1): pointer chasing
20.0% 20 scan0 (app.c:20)
that line: 100% on 1 block from make (app.c:2): TLB misses
20.0% 20 scan1 (app.c:21)
that line: 100% on 1 block from make (app.c:2)"
    equal "$(functions | line 'touched by')" "touched by scan0 (app.c:20) 33%, scan1 (app.c:21) 33%, scan2 (app.c:22) 33%"
    two_arrays '.source_files = [{path: "/t/app.c", state: "current", lines: [{number: 10, text: "p = *p;"}]}]'
    equal "$(functions | sed -n 2,3p)" "40.0% 10 | p = *p;
^ 100% on 1 block from make (app.c:1): pointer chasing"
}

@test "inlined frames, squared weights and the lines of data survive saving" {
    two_arrays '.processes[0].profile |= (.frames[0].inlined = true | .stacks[0].weight_squares = 4000)'
    report -q --json again.json
    equal "$(field '.processes[0] | [.profile.frames[0].inlined, .profile.stacks[0].weight_squares + 0,
        .data[0].uses[0].cause.kind, .data[1].uses[0].frame.line] | join(" ")' again.json)" "true 4000 tlb-misses 10"
    two_arrays '.processes[0].data[0].uses[0].frame = 7'
    refused 'a frame has no "function"' --load run.json
}

@test "--folded-merged is the same for two runs with other pids, and sums equal stacks" {
    made_run run.json "$FRAMES"'[process(null; ["make"]; counts(1; 1)),
        (range(2) as $n | app | .parent = 0 | sampled([[100, at("f"; $n + 1), at("main"; 9)]]))] | saved'
    equal "$(report -q --folded-merged -)" "make;app;main;f 200"
    equal "$(report -q --folded - | xargs)" "make (100);app (101);main;f 100 make (100);app (102);main;f 100"
}

@test "a clock's count is said to have kernel time, which its samples leave out" {
    made_run run.json "$FRAMES"'[process(null; ["app"]; {"cpu-clock": 1000}) | sampled([[400, at("main"; 1)]])]
        | run | .sampled_event = "cpu-clock"'
    contains "$(report)" "Counted by perf, user and kernel mode"
    contains "$(report)" "sampled in user mode, which is 40% of cpu-clock"
    made_run run.json '[process(null; ["app"]; {"task-clock": 1000, "page-faults": 1})] | run'
    contains "$(report)" "user mode, but both modes for task-clock"
}
