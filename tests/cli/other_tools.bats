# --callgrind, --markdown and --benchmark, each as its reader takes it.
load helpers
load made_runs
load report
load compare

# annotated OPTION...: callgrind_annotate on run.cg, which must not warn, with its spaces squeezed
annotated() {
    callgrind_annotate --threshold=100 --show-percs=no "$@" run.cg 2>warnings | tr -d , | tr -s ' ' | sed 's/^ //'
    equal "$(<warnings)" ""
}

@test "callgrind_annotate finds each function's own and inclusive events, its callers and its lines" {
    need_program callgrind_annotate
    printf '%s\n' one two three four five >code.c
    made_run run.json "$SAMPLING"' build
        | .[2] |= profile([[5, "leaf:1", "main:4"], [3, "leaf:2", "walk:3", "walk:3", "main:5"], [1, "main:4"]])
        | .[4] |= profile([[20, "leaf:1", "main:4"]]) | sampled'
    report -q --callgrind run.cg
    run -0 annotated
    contains "$output" $'\n29000 PROGRAM TOTALS'
    contains "$output" $'\n28000 code.c:leaf [/bin/a]\n1000 code.c:main'
    contains "$output" $'\n25000 one\n3000 two\n'
    contains "$output" $'\n1000 four\n25000 => code.c:leaf (25x)'
    contains "$output" "simulated l1d-misses estimated from 29 samples"
    run -0 annotated --inclusive=yes --tree=caller --auto=no
    contains "$output" $'\n29000 * code.c:main'
    contains "$output" $'\n3000 * code.c:walk'
    contains "$output" $'\n25000 < code.c:main (25x) [/bin/a]\n3000 < code.c:walk (3x) [/bin/a]\n28000 * code.c:leaf'
    contains "$output" $'\n20000 < ???:process cc1 b.c (104) (20x)'
}

@test "every line of a Callgrind file is in its grammar, whatever the names" {
    made_run run.json "$SAMPLING"' [process(null; ["a\nevents: x"]; {"2nd:l1d-x": 1})
        | profile([[1, "(1) x", " ", "b\nfn=c", "(2)"]])] | sampled | .sampled_event = "2nd:l1d-x"'
    report -q --callgrind run.cg
    equal "$(head -2 run.cg)" $'# callgrind format\nversion: 1'
    equal "$(grep '^events:' run.cg)" "events: Event2ndL1dX"
    run -1 grep -vE '^(|# .*|(version|summary|totals): [0-9]+|(creator|cmd): .*|desc: [A-Za-z]+: .*|positions: line|event: [A-Za-z][A-Za-z0-9]* : .*|events: .*|(ob|fl|fn|cob|cfi|cfn)=\([0-9]+\)( .+)?|(calls=)?[0-9]+ [0-9]+)$' run.cg
    need_program callgrind_annotate
    run -0 annotated --inclusive=yes
    contains "$output" '1000 ???:(1) x'
    contains "$output" '1000 ???:(2) ['
    contains "$output" '1000 ???:b\nfn=c'
}

@test "--callgrind samples a command, and refuses a saved run that has no stacks" {
    need_perf_events
    need_program callgrind_annotate
    "$PAPITREE" -q -e page-faults --callgrind run.cg --json run.json -- dd if=/dev/zero of=/dev/null bs=8M count=1 status=none
    holds '.sampled_event == "page-faults"'
    contains "$(annotated --auto=no)" $'\n'"$(field '[.processes[].profile.stacks[]?.weight] | add // "."') PROGRAM TOTALS"
    made_run run.json 'build | run'
    refused "holds no call stacks" --load run.json --callgrind other.cg
}

@test "a run's Markdown has the text report's rows, marks and notes, and follows the view" {
    need_program cmark-gfm
    made_run run.json 'build | .[2] |= estimated(0.5) | .[4].exit.code = 1 | .[5] |= not_counted("no counter") | run'
    report -q --markdown run.md
    run -0 as_html run.md
    equal "${lines[0]}" "<h3><code>make -j2</code>: exit 0, 1.00 s, 6 processes</h3>"
    contains "$output" "Most L1d misses: cc1 b.c (104)"
    contains "$output" "no counter"
    contains "$output" "<code>~</code> Estimated"
    contains "$(table_rows <<<"$output")" $'cc1 a.c\t102\t~1.0M\t~100.0k\t~24.7%\t~90.0%\t'
    contains "$(table_rows <<<"$output")" $'cc1 b.c exit 1\t104\t1.0M\t300.0k\t'
    has_no_markup <<<"$output"
    report -q --top 1 --markdown run.md
    equal "$(as_html run.md | table_rows | cut -f1 | paste -sd,)" "COMMAND,cc1 b.c exit 1,5 others,total"
}

@test "a large run's Markdown is folded to fit a comment" {
    generate 3000 0
    report -q --markdown run.md
    between 10 "$(wc -l <run.md)" 100
    report -q --all-rows --markdown run.md
    between 3000 "$(wc -l <run.md)" 3100
}

@test "users' text stays text in a run's Markdown" {
    need_program cmark-gfm
    # shellcheck disable=SC2016
    made_run run.json "$SAMPLING"' [process(null; [$text]; {($text): 5}) | profile([[1, "```\n# " + $text]])
        | region($text; 1; .own), process(0; ["\n# b"]; {($text): 1})]
        | sampled | .sampled_event = $text | .geometry = $text | .notices = [$text, "www.example.org \n- x"]' --arg text "$MARKUP"
    report -q --markdown run.md
    as_html run.md | has_no_markup
    run -0 table_rows < <(as_html run.md)
    contains "${lines[1]}" "$MARKUP_SHOWN"
    equal "$(cut -f2 <<<"${lines[1]}")" 100
}

@test "--benchmark gives an entry to each count and region, and none to what was not counted" {
    # shellcheck disable=SC2016
    made_run run.json "$SAMPLING"' build | .[2, 4] |= region("a|`b"; 1; counts(10; 2)) | run | simulated'
    report -q --benchmark b.json
    # shellcheck disable=SC2016
    equal "$(field 'map([.name, .value])' b.json)" \
        '[["l1d-accesses",2300010],["l1d-misses",405010],["l1d-accesses@a\\x7c\\x60b",20],["l1d-misses@a\\x7c\\x60b",4]]'
    holds 'all(keys == ["extra", "name", "unit", "value"] and .unit == "simulated events")' b.json

    made_run run.json 'build | map(not_counted("no")) | run'
    equal "$(report -q --benchmark - | jq -c 'map([.name, .value, .unit])')" '[["elapsed",1000000000,"ns"]]'
    made_run run.json 'build | .[0] |= not_counted("no") | run'
    contains "$(report -q --benchmark - | jq -r '.[0].extra')" "only partly counted"
}

@test "one Markdown or benchmark file covers all the repeats" {
    repeats run 900 1000 1100
    "$PAPITREE" -q --load run-?.json --benchmark b.json
    equal "$(field '.[0] | [.value, .range]' b.json)" '[1000,"± 100"]'
    "$PAPITREE" -q --source=none -r 2 --markdown run.md --benchmark b.json true
    contains "$(<run.md)" "mean of 2 runs"
    equal "$(field 'map(.name)' b.json)" '["cpu","elapsed","memory"]'
    refused "--markdown run-%n.md: one report covers all 2 runs" --source=none -r 2 --markdown run-%n.md true
    refused "cannot write" --source=none --benchmark /dev/full true
}

@test "--benchmark under this machine's own cache sizes says to fix them" {
    need_sim
    contains "$("$PAPITREE" --source=sim --benchmark bench.json -- true 2>&1)" "give --sim-cache"
    lacks "$("$PAPITREE" --source=sim --sim-cache L1=32K:8 --benchmark bench.json -- true 2>&1)" "give --sim-cache"
}
