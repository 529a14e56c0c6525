# For tests of the reports. The fixture's figures are round, so that rates can be worked out by eye.
FIXTURE=$ROOT/tests/fixtures/format-1.json

# edited FILTER [FILE]: the fixture without its intervals, changed by jq, in run.json or FILE
edited() {
    jq ".intervals = [] | $1" "$FIXTURE" >"${2:-run.json}"
}

# report OPTION...: the text of run.json
report() {
    "$PAPITREE" --load run.json "$@"
}

# line PATTERN: the first line of stdin that matches, with its spaces squeezed
line() {
    grep -m1 -E -e "$1" | tr -s ' ' | sed 's/^ //'
}

# The first column of each row of the table in stdin, on one line.
pids() {
    awk '/^ +[0-9]+  / { printf "%s%s", gap, $1; gap = " " }'
}

# on_terminal WIDTH ARG...: what papitree shows there
on_terminal() {
    TERM=xterm SHELL=$BASH script -qec "stty cols $1; $(printf '%q ' "$PAPITREE" "${@:2}")" /dev/null </dev/null |
        tr -d '\r'
}

# The columns that the longest line of stdin takes.
widest() {
    wc -L
}

# generate COUNT PARENT: run.json with processes "job N" of N faults each. PARENT is an awk
# expression in i.
generate() {
    awk -v count="$1" 'BEGIN {
        printf "{\"format\":1,\"command\":[\"job\"],\"source\":\"perf\",\"exit\":{\"code\":0},"
        printf "\"events\":[{\"name\":\"faults\"}],\"totals\":{\"faults\":%.0f},", count * (count - 1) / 2
        printf "\"processes\":["
        for (i = 0; i < count; i++)
            printf "%s{\"id\":%d,\"parent\":%s,\"pid\":%d,\"argv\":[\"job\",\"%d\"],\"exit\":{\"code\":0},\"start_ns\":0,\"end_ns\":1,\"own\":{\"faults\":%d}}\n",
                i ? "," : "", i, i ? '"$2"' : "null", 1000 + i, i, i
        print "]}"
    }' >run.json
}

# refused PART ARG...: papitree exits 125 and says so
refused() {
    local said status=0
    said=$("$PAPITREE" "${@:2}" 2>&1) || status=$?
    contains "$said" "$1"
    equal "$status" 125
}
