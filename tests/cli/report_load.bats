load helpers
load report

@test "a format 1 file opens whole: saving it again loses nothing" {
    "$PAPITREE" --load "$FIXTURE" -q --json run.json
    # A later release may add fields, so each of the fixture's is looked up.
    jq -e --slurpfile again run.json '. as $old | [paths(type | . != "object" and . != "array")]
        | length > 500 and all(. as $path | ($old | getpath($path)) == ($again[0] | getpath($path)))' "$FIXTURE"
}

@test "a saved run gives every format exactly as the live run did" {
    need_perf_events
    outputs() { echo "-o $1.txt --json $1.json --csv $1.csv --html $1.html --trace $1.trace"; }
    read -ra live < <(outputs live)
    read -ra loaded < <(outputs loaded)
    # shellcheck disable=SC2016
    "$PAPITREE" --source=perf -e page-faults --threads --execs "${live[@]}" -- \
        sh -c '"$0" threads 3; "$0" argv-odd; "$0" segv; true' "$HAZARDS"
    holds '.processes | any(.threads | length > 1) and any(.exit.signal == 11)' live.json
    "$PAPITREE" --load live.json --threads --execs "${loaded[@]}"
    for kind in txt json csv html trace; do cmp live.$kind loaded.$kind; done
}

@test "saved intervals read as the live ones did" {
    need_perf_events
    "$PAPITREE" --source=perf -e page-faults -I 20 -o live --json run.json -- sh -c 'sleep 0.1; exec sleep 0.1'
    contains "$(<live)" TIME
    report | diff live -
}

@test "spacing, key order, line ends, decimals, a byte order mark, new fields and pipes change nothing" {
    "$PAPITREE" --load "$FIXTURE" >expected
    jq -c . "$FIXTURE" >compact.json
    jq --tab -S . "$FIXTURE" >sorted.json
    jq 'to_entries | reverse | from_entries' "$FIXTURE" >reversed.json
    jq '.later = {"a": ["]", "\\\"}"]} | .processes[0] |= (.later = 1 | .flags += ["later"])' "$FIXTURE" >later.json
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' "$FIXTURE"; } >windows.json
    jq . "$FIXTURE" | sed -E '/format/!s/ ([0-9]{1,9})(,?)$/ \1.0\2/' >decimals.json
    for file in *.json; do "$PAPITREE" --load "$file" | diff expected -; done
    jq . "$FIXTURE" | "$PAPITREE" --load - | diff expected -
}

@test "a file that is missing, empty, foreign, truncated or newer gets its own error" {
    refused "cannot load run.json: No such file" --load run.json
    refused "Is a directory" --load .
    refused "it is empty" --load /dev/null
    refused "not a saved run" --load /dev/zero
    refused "not a saved run" --load "$PAPITREE"
    echo '{"traceEvents": []}' >run.json
    refused 'no "format"' --load run.json
    head -c 3000 "$FIXTURE" >run.json
    refused truncated --load run.json
    cat "$FIXTURE" "$FIXTURE" >run.json
    refused "a file holds one run" --load run.json
    echo '{"processes": {}, "format": 2}' >run.json
    refused "use a newer papitree" --load run.json
    truncate -s 5G run.json
    refused "limit of 4 GiB" --load run.json
}

@test "a compressed run is told how to be unpacked, and loads that way" {
    gzip <"$FIXTURE" >run.json.gz
    refused "zcat FILE | papitree --load -" --load run.json.gz
    contains "$(zcat run.json.gz | "$PAPITREE" --load -)" "7 processes"
    printf '\xfd7zXZ\0{' >run.json
    refused xzcat --load run.json
}

@test "running out of memory while loading is papitree's own failure, and is called that" {
    ! grep -q __asan_init "$PAPITREE" || skip "AddressSanitizer needs terabytes of address space"
    # Each empty list takes 3 bytes in the file, and over 100 in Jansson.
    { printf '{"later": [' && yes '[],' | head -n 4000000 | tr -d '\n' && printf '[]]}'; } >run.json
    ulimit -v 200000
    refused "out of memory" --load run.json
}

@test "a record that breaks a rule is refused, with the place and the rule" {
    while IFS='#' read -r filter message; do
        jq "$filter" "$FIXTURE" >run.json
        refused "$message" --load run.json
    done <<'END'
.processes[2].parent = 2#in processes[2], "parent" must be the id of an earlier
.processes[2].id = 1#"id" must be 2
.processes[1].end_ns = 5#"end_ns" must be a whole number, at least 10000000
.processes[1].own.instructions = -1#"instructions" must be a whole number
.processes[1].own.instructions = 1.5#"instructions" must be a whole number
del(.processes[1].threads[0].own.instructions)#"own" lacks the event "instructions"
.processes[5].own.instructions = 0#is not-counted, so it must be null
.processes[3].own["llc-misses"] = null#is estimated, so it can't be null
.processes[3].status["llc-misses"].coverage = 2#must be from 0 to 1
.processes[3].status["llc-misses"].state = "fine"#no known "state"
.processes[0].argv = [{hex: "f"}]#"argv" must be a list
.processes[0].argv = [{hex: "610062"}]#"argv" must be a list
.processes[0].exit = {code: 1, signal: 1}#"code" or a "signal"
.processes[2].profile.stacks[0].frames = [3]#from 0 to 2
.processes[4].crash[0].function = null#no "function"
.processes[0,1].own.instructions = 9e18#too large to add up
.processes = [] | .intervals = []#it has no processes
.processes[3] = 7#an object is expected
.intervals[1].processes[0].id = 7#in intervals[1], "id" must be a whole number from 0 to 6
.intervals |= reverse#in intervals[1], "end_ns"
.events += .events[:1]#listed twice
.events = [range(65) | {name: tostring}]#at most 64 events
.scope = "system"#can't have processes
.cpus = [{cpu: 1, totals}, {cpu: 1, totals}]#"cpu" must be a whole number from 2
END
}

@test "totals that are not the sums of the rows are pointed out" {
    edited '.totals.instructions += 1'
    contains "$(report)" "not the sums of the saved rows"
}

@test "the text of a loaded run goes to stdout, unless another output does" {
    edited .
    run --separate-stderr report
    contains "$output" "7 processes"
    report --csv - >csv 2>text
    contains "$(<text)" "7 processes"
    lacks "$(<csv)" "7 processes"
}

@test "an output never replaces a run that is being loaded" {
    cp "$FIXTURE" run.json
    refused "one of the runs being loaded" --load run.json --csv ./run.json
    # shellcheck disable=SC2094
    refused "one of the runs being loaded" --load - -o run.json <run.json
    cmp "$FIXTURE" run.json

    for n in 2 4 5; do edited ".started_unix_ns = $n" "run-$n.json"; done
    refused "run-2.json: it is one of the runs" --load run-?.json --csv 'run-%n.json'
    holds '.format == 1' run-2.json
}

@test "a reader of the text may stop early, as head does" {
    generate 50000 0
    report --csv csv 2>err | head -n 1 >out
    equal "${PIPESTATUS[0]} $(<err)" "0 "
    contains "$(<out)" "50000 processes"
    equal "$(wc -l <csv)" 50001
}

@test "stacks can't be had from a run that has none" {
    edited '.sampled_event = null'
    refused "holds no call stacks" --load run.json --folded out
}

@test "the CSV has a row for each process, with its parent, and nothing where nothing was counted" {
    edited .
    report -q --csv out
    equal "$(grep -c $'\r$' out)" 8
    equal "$(tr -d '\r' <out | sed -n '1p; 5,6p')" \
        "id,parent,pid,program,command,exit_code,signal,flags,start_ns,end_ns,cpu_ns,max_rss_kib,instructions,l1d-accesses,l1d-misses,l2-accesses,l2-misses,llc-accesses,llc-misses,l1d-hit,l2-hit,llc-hit,l1d-mpki,l2-mpki,llc-mpki,estimated,partial,source,host,rank,title,cwd,region,calls
3,1,41203,as,as -o gun.o,0,,,810000000,890000000,20000000,4096,20000000,10000000,940000,940000,94000,94000,47000,0.906000,0.900000,0.500000,47.000000,4.700000,2.350000,llc-accesses llc-misses,,perf,node1,,,,,
4,0,41204,check,./check \\xff\\x01,,11,,910000000,1200000000,250000000,1024,5000000,2000000,1000000,1000000,,,,0.500000,,,200.000000,,,,,perf,node1,,,,,"
}

@test "CSV cells are quoted, and none is a formula" {
    edited '.processes[0].argv = ["=cmd", "a,\"b\""] | .processes[1].argv = ["-bash"]
        | .processes[2].argv = ["@x"] | .processes[3].argv = ["+1"] | .processes[4].argv = [" =1"]'
    report -q --csv out
    contains "$(<out)" ",'=cmd,\"'=cmd a,\"\"b\"\"\","
    contains "$(<out)" ",'-bash,'-bash,"
    run ! grep -E '(^|,)"? *[-=+@]' out
}
