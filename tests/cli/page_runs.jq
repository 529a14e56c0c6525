# More made-up runs, for the tests of the page.
include "made_runs";

def frame($function; $line): {function: $function, object: "/bin/graph", file: "/src/graph.c", line: $line};

# make runs $count jobs, four at a time for 10 ms each. All exit 0.
def jobs($count): [process(null; ["make", "-j4"]; counts(100000; 1000)) | during(0; $count / 4 * 10 + 10)]
  + [range($count) as $i | ($i / 4 | floor) as $turn
     | process(0; ["cc1", "unit\($i).c"]; counts(100000; 2000 + $i)) | during($turn * 10; $turn * 10 + 10)];

# link needs slow and quick. docs runs beside them, and nothing needs it.
def diamond: [
  process(null; ["make", "-j4"]; counts(100000; 1000)),
  (process(0; ["slow"]; counts(100000; 1000)) | during(0; 700)),
  (process(0; ["quick"]; counts(100000; 1000)) | during(0; 100)),
  (process(0; ["docs"]; counts(100000; 5000)) | during(0; 350)),
  (process(0; ["link"]; counts(100000; 1000)) | during(700; 1000))
];

# The events of the cpu model, with the given L1d misses and cost for a million instructions.
def modelled($misses; $cost):
  {instructions: 1000000, "l1d-accesses": 400000, "l1d-misses": $misses, "l2-accesses": $misses,
   "l2-misses": ($misses / 2), "llc-accesses": ($misses / 2), "llc-misses": ($misses / 4),
   "memory-cost": $cost, "prefetched-lines": 100, "sharing-misses": 0, "dtlb-accesses": 400000,
   "dtlb-misses": 40};

# scan has most of the misses, and graph most of the cost. graph has all that --annotate and --data
# can record, and regions.
def analysed: [
  process(null; ["make", "test"]; modelled(4000; 500000)),
  (process(0; ["./scan"]; modelled(200000; 1500000)) | during(0; 300)),
  (process(0; ["./graph"]; modelled(40000; 8000000)) | during(300; 1000)
   | .profile = {lost_samples: 0,
       frames: [frame("main"; 120), frame("visit"; 88), frame("visit"; 89),
                (frame("hash"; 7) | .file = "/src/gone.c"), (frame("sort"; 30) | .file = "/src/edited.c")],
       stacks: [{frames: [1, 0], samples: 60, weight: 600}, {frames: [2, 0], samples: 15, weight: 150},
                {frames: [3, 0], samples: 20, weight: 200}, {frames: [4, 0], samples: 5, weight: 50}]}
   | .data = [
       {kind: "heap", name: null, allocation: [frame("add_edge"; 31), frame("main"; 110)],
        bytes: 48000000, blocks: 2000000, samples: 69, weight: 690, line_use: 0.25,
        cause: {kind: "pointer-chasing", share: 0.97}},
       {kind: "global", name: "visited", allocation: [], bytes: 4096, blocks: 1, samples: 31,
        weight: 310, line_use: null, cause: null}]
   | .regions = [{name: "solve", calls: 1, own: modelled(20000; 6000000)},
                 {name: "solve/step", calls: 50, own: modelled(8000; 2000000)}])
  ] | run | simulated | .sim_engine = "translator" | .sim_model = "cpu" | .sampled_event = "memory-cost"
  | .source_files = [
      {path: "/src/graph.c", state: "current", lines: [
        {number: 87, text: "\tlong sum = 0;"},
        {number: 88, text: "\tfor (edge = node->first; edge; edge = edge->next)"},
        {number: 89, text: "\t\tsum += edge->weight;"}]},
      {path: "/src/gone.c", state: "missing", lines: []},
      {path: "/src/edited.c", state: "newer", lines: [{number: 30, text: "swap(a, b);"}]}];

# Gives a process stacks from {"main;parse": WEIGHT}, with a sample for each 10 of weight. Every
# stack has lines of its own.
def sampled($stacks): .profile = reduce ($stacks | to_entries[]) as {$key, $value}
  ({frames: [], stacks: [], lost_samples: 0};
   (.frames | length) as $first | ($key | split(";") | reverse) as $names
   | .frames += [frame($names[]; $first + 1)]
   | .stacks += [{frames: [range($first; $first + ($names | length))], samples: ($value / 10 | ceil), weight: $value}]);

# The build with 400,000 sampled L1d misses: 100,000 in cc1 a.c, 298,000 in cc1 b.c, 2,000 in cc.
def profiled: build
  | .[2] |= sampled({"main;parse": 60000, "main;emit": 40000})
  | .[4] |= sampled({"main;parse;lex": 149000, "main;parse;parse;lex": 29800, "main;emit": 89400, "main": 29800})
  | .[3] |= sampled({"main;spawn": 2000})
  | run | .sampled_event = "l1d-misses";

def translated: run | simulated | .sim_engine = "translator" | .sim_model = "cpu";

# The events of --breakdown for a million instructions, from the five parts of the cycles.
def timed($work; $miss; $branch; $code; $kernel): modelled(4000; 500000)
  + {"miss-cost": $miss, "estimated-cycles": ($work + $miss + $branch + $code + $kernel),
     "work-cost": $work, "branch-cost": $branch, "code-cost": $code, "kernel-cost": $kernel};

# Two packers and their parent. Each of the children takes 2M cycles, and the parent 1M.
def broken_down: [
  process(null; ["make"]; timed(500000; 0; 0; 0; 500000)),
  (process(0; ["pack", "a"]; timed(600000; 200000; 1100000; 20000; 80000))
   | .regions = [{name: "sort", calls: 1, own: timed(100000; 300000; 600000; 0; 0)}]),
  process(0; ["pack", "b"]; timed(600000; 1400000; 0; 0; 0))
  ] | translated | .breakdown = true;

# Gives a process a miss curve from {"KIB": MISSES}, and the last size as its working set.
def curved($misses): .working_set = ([$misses | to_entries[]
  | {bytes: (.key | tonumber * 1024), misses: .value, lines: .value, l2_cost: 0, llc_cost: 0}]
  | {bytes: .[-1].bytes, curve: .});
