# For `scripts/bench accuracy`: how far a --fast run lies from the exact run of the same command.
# The input is [exact, fast].

def percent_off($exact; $fast): ($fast / $exact - 1 | fabs) * 100;

# In points; or null if the level has under a million accesses.
def hit_rate_off($level):
    if .[0].totals["\($level)-accesses"] < 1e6 then null
    else map(.totals | .["\($level)-misses"] / .["\($level)-accesses"]) | (.[0] - .[1] | fabs) * 100
    end;

# Each process beside its counterpart. A parallel build starts them in another order each time, so
# they are paired by their instructions, which are exact.
def pairs: map(.processes | sort_by(.own.instructions)) | transpose;

.[0].totals["memory-cost"] as $cost
| {
    cost: percent_off($cost; .[1].totals["memory-cost"]),
    process_cost: ([pairs[] | map(.own["memory-cost"]) | select(.[0] >= $cost / 20)
                    | percent_off(.[0]; .[1])] | max),
    L1d: hit_rate_off("l1d"),
    L2: hit_rate_off("l2"),
    LLC: hit_rate_off("llc"),
    covered: [pairs[] as [$exact, $fast]
              | ("l1d-misses", "l2-misses", "llc-misses", "dtlb-misses", "memory-cost", "miss-cost")
              | select(($fast.status[.].coverage // 1) < 1)
              | ($fast.own[.] - $exact.own[.] | fabs) <= $fast.status[.].error]
}
