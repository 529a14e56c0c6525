# --compare: functions and regions, and the comparison as JSON and Markdown.
load helpers
load made_runs
load report
load compare

# profiles OLD-STACKS NEW-STACKS [FILTER-OF-THE-NEW-RUN]
profiles() {
    local process='process(null; ["a"]; counts(1e7; 1e6))'
    runs "$SAMPLING [$process | profile($1)] | sampled" "$SAMPLING [$process | profile($2)] | sampled | ${3:-.}"
}

functions() {
    compare | sed -n '/^\(Functions\|No function\)/,/^$/p' | tr -s ' \n'
}

@test "the functions that changed are listed by their own events, the largest difference first" {
    profiles '[[900, "walk", "main"], [100, "sum", "main"], [500, "same"]]' \
        '[[60, "walk:3", "main"], [30, "walk:4", "other"], [100, "sum"], [505, "same"], [200, "new"]]'
    equal "$(functions)" "Functions that changed, by L1d misses as estimated from samples
 OLD NEW CHANGE FUNCTION
 900.0k 90.0k -90.0% walk in a
 0 200.0k from 0 new in a"
}

@test "a difference that sampling can explain is no change" {
    # From 100 samples to 50, among many others, four standard errors are 49 samples.
    profiles '[[100, "f"], [9900, "rest"]]' '[[50, "f"], [9900, "rest"]]'
    contains "$(functions)" "-50.0% f in a"
    profiles '[[100, "f"], [12, "rare"], [9900, "rest"]]' '[[52, "f"], [9900, "rest"]]'
    equal "$(functions)" "No function's L1d misses changed beyond sampling noise."
    profiles '[[100, "f"]]' '[[50, "f"]]' '.processes[0].profile.lost_samples = 50'
    contains "$(functions)" "No function's"
}

@test "a function that has nearly all the samples is known as well as the total is" {
    profiles '[[40, "f"], [2, "g"]]' '[[20, "f"], [2, "g"]]'
    contains "$(functions)" "-50.0% f in a"
}

@test "a function is itself after it is cloned, moved, or built under another name" {
    profiles '[[500, "f.isra.0"], [500, "g(int) [clone .cold]"], [500, "libx.so+0x10"], [500, "h.colder"]]' \
        '[[500, "f"], [500, "g(int)"], [100, "libx.so+0x98"], [500, "h"]]' '.processes[0].argv = ["b"]'
    compare -q --json c.json
    equal "$(field '[.functions[] | [.name, .program]]' c.json)" \
        '[["h","b"],["h.colder","b"],["libx.so (no symbol)","b"]]'
}

@test "functions that can't be compared get the reason" {
    profiles '[[100, "f"]]' '[[1, "f"]]' '.sampled_event = "l1d-accesses"'
    contains "$(functions)" "not compared: the runs sampled unlike events"
    profiles '[[100, "f"]]' '[]' '.sampled_event = null | del(.processes[0].profile)'
    contains "$(functions)" "not compared: the new run was made without --stacks"
    profiles '[[100, "f"]]' '[]' '.processes[0].profile.lost_samples = 100'
    contains "$(functions)" "not compared: a run lost all its samples"
    runs 'build | run' 'build | run'
    equal "$(functions)" ""
}

@test "regions are compared by name, the largest difference first" {
    runs "$SAMPLING"' build | .[2] |= (region("load"; 1; counts(1e5; 1e4)) | region("solve"; 3; counts(1e6; 1e5))
            | region("gone"; 1; counts(9; 5))) | run' \
        "$SAMPLING"' build | .[2] |= (region("load"; 1; counts(1e5; 10100)) | region("solve"; 4; counts(1e6; 2e4))) | run'
    equal "$(compare | sed -n '/^Region/,/^No change/p' | tr -s ' \n')" "Region solve: 3 calls, then 4
 l1d-misses 100.0k 20.0k -80.0%
 l1d-hit 90.0% 98.0% +8.00 pt
Region load: 1 call
 l1d-misses 10.0k 10.1k +1.0% within noise
Region gone: 1 call, only in the old run
 l1d-misses 5 - unknown
No change beyond noise in 6 matched processes."
}

@test "the JSON has the figures, the processes and the limits, and null for what is unknown" {
    runs 'build | run' 'build | .[2].own["l1d-misses"] = 302505 | .[5] = process(0; ["ld"]; counts(10; 10)) | run'
    run -1 --separate-stderr compare --json - --fail-above l1d-misses=5%,l1d-accesses=0%
    echo "$output" >c.json
    equal "$(field '.totals[1] | [.name, .old, .new, .growth, .verdict]' c.json)" '["l1d-misses",405010,607515,0.5,"changed"]'
    equal "$(field '[.limits[].result]' c.json)" '["failed","passed"]'
    equal "$(field '.processes | [.matched, (.changed, .appeared | .[].new.argv[0]), .vanished[].old.pid]' c.json)" '[5,"cc1","ld",105]'
    equal "$(field '.processes.appeared[0].figures[0] | [.old, .new, .growth]' c.json)" '[null,10,null]'
    refused c.json --load c.json

    run -125 compare -q --json c.json --fail-above l2-misses=5%
    holds '.limits[0] | .result == "undecided" and (.message | test("neither run"))' c.json
    run -125 compare -q --json /dev/full
}

@test "the Markdown leads with the verdict, and its tables have the figures" {
    need_program cmark-gfm
    runs 'build | run' 'build | .[2].own["l1d-misses"] = 302505 | .[4].exit = {signal: 11} | run'
    run -1 compare -q --markdown c.md --fail-above l1d-misses=5%
    equal "$(as_html c.md | head -1)" "<h3>papitree: over a limit; L1d misses +50.0%</h3>"
    equal "$(as_html c.md | table_rows | tr '\t' '|')" "Total|Old|New|Change
l1d-misses|405.0k|607.5k|+50.0%, over its limit
l1d-hit|82.4%|73.6%|-8.80 pt
Process|Figure|Old|New|Change
make &gt; cc &gt; cc1 a.c|l1d-misses|100.0k|302.5k|3.0x
|l1d-hit|90.0%|69.7%|-20.25 pt
make &gt; cc &gt; cc1 b.c, exit 0, then killed by SIGSEGV||||"
}

@test "users' text stays text in a comparison's Markdown" {
    need_program cmark-gfm
    # shellcheck disable=SC2016
    local filter='[process(null; [$text + $name]; {($text): $count}) | profile([[$count / 1000, $text]])
            | region($text; 1; .own), process(0; ["idle"]; {($text): 0})] | sampled | .sampled_event = $text'
    made_run old.json "$SAMPLING $filter" --arg text "$MARKUP" --arg name 1 --argjson count 1e6
    made_run new.json "$SAMPLING $filter" --arg text "$MARKUP" --arg name 2 --argjson count 2e6
    run -125 compare -q --markdown c.md --fail-above "x@$MARKUP=1%"
    as_html c.md | has_no_markup
    equal "$(as_html c.md | table_rows | grep -cF "$MARKUP_SHOWN"$'\t1.0M\t2.0M\t2.0x')" 3
    contains "$(as_html c.md | table_rows)" "$MARKUP_SHOWN"$'\t'
}
