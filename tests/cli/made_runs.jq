# Saved runs that are made up, so that every figure in a view of them can be worked out by hand.

def counts($accesses; $misses): {"l1d-accesses": $accesses, "l1d-misses": $misses};

def process($parent; $argv; $own):
  {parent: $parent, argv: $argv, own: $own, exit: {code: 0}, start_ns: 0, end_ns: 1000000000,
   cpu_ns: null, max_rss_kib: null, flags: [], execs: [], threads: []};

def during($from_ms; $to_ms): .start_ns = $from_ms * 1000000 | .end_ns = $to_ms * 1000000;

def with_status($status): .status = (.own | map_values($status));
def estimated($coverage): with_status({state: "estimated", coverage: $coverage});
def partial($reason): with_status({state: "partial", reason: $reason});
def not_counted($reason): with_status({state: "not-counted", reason: $reason}) | .own[] = null;

def interval($end_ms; $totals): {end_ns: ($end_ms * 1000000), totals: $totals, processes: [], cpus: []};

# From an array of processes, whose places are their ids. Pids count up from 100.
def run:
  . as $processes
  | (.[0].own | keys_unsorted) as $events
  | {format: 1, command: .[0].argv, exit: .[0].exit, source: "perf", domain: "user", scope: "tree",
     host: "example", cpu: "Example CPU", kernel: "6.1", version: "0.1.0", notices: [],
     started_unix_ns: 0, elapsed_ns: (map(.end_ns) | max), intervals: [], cpus: [],
     events: [$events[] | {name: ., role: ., terms: [.]}],
     totals: ([$events[] as $name | {($name): ([$processes[].own[$name]] | add)}] | add // {}),
     processes: [to_entries[] | .value + {id: .key, pid: (100 + .key)}]};

def simulated: .source = "sim" | .geometry = "L1=32K:8,L2=1M:8,LLC=32M:16";

# Hit rates: 99% for make, 98% for each cc, 90% for cc1 a.c, 70% for cc1 b.c, and 0% of 10 for as.
def build: [
  process(null; ["make", "-j2"]; counts(100000; 1000)),
  (process(0; ["cc", "-c", "a.c"]; counts(100000; 2000)) | during(0; 500)),
  (process(1; ["cc1", "a.c"]; counts(1000000; 100000)) | during(0; 500)),
  (process(0; ["cc", "-c", "b.c"]; counts(100000; 2000)) | during(500; 1000)),
  (process(3; ["cc1", "b.c"]; counts(1000000; 300000)) | during(500; 900)),
  (process(3; ["as", "-o", "b.o"]; counts(10; 10)) | during(900; 1000))
];

# What the simulator's cpu model counts, from the instructions and the cost.
def costly($instructions; $cost):
  {instructions: $instructions, "l1d-accesses": 100000, "l1d-misses": 10000, "l2-accesses": 10000,
   "l2-misses": 5000, "llc-accesses": 5000, "llc-misses": 1000, "memory-cost": $cost,
   "prefetched-lines": 7, "sharing-misses": 0, "dtlb-accesses": 100000, "dtlb-misses": 100};
