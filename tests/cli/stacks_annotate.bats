#!/usr/bin/env bats
# The source lines that --annotate saves in the run.
load helpers
load stacks

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need_perf_events
    need_program cc
    cat >pages.c <<'EOF'
/* far from the loop */
volatile char pages[1 << 23];
int main(void) {
    for (int at = 0; at < sizeof pages; at += 4096) {
        pages[at] = 1;
    }
    return 0;
}
EOF
    cc -O1 -g -o pages pages.c
}

annotate() {
    "$PAPITREE" --source=perf -e page-faults --annotate -o report --json run.json -- ./pages
}

# saved FILTER: of the record of pages.c
saved() {
    field ".source_files[] | select(.path == \"$PWD/pages.c\") | $1"
}

# edit COMMAND...: filters pages.c, and leaves it older than the program
edit() {
    "$@" <pages.c >edited
    mv edited pages.c
    touch -d yesterday pages.c
}

@test "the leading line is saved with two lines on either side, and shown without the file" {
    annotate
    equal "$(saved .state)" current
    equal "$(saved '.lines | map(.number)')" '[3,4,5,6,7]'
    equal "$(saved '.lines[].text')" "$(sed -n 3,7p pages.c)"
    rm pages.c
    matches "$("$PAPITREE" --load run.json --annotate 2>&1)" '% +5 [^a-z]*pages\[at\] = 1;'
}

@test "where a library's inlined code leads, the user's line that calls it is saved too" {
    need_program c++
    edit sed 's/volatile char/std::atomic<char>/'
    c++ -O2 -g -o pages -xc++ "$PWD/pages.c" -include atomic
    annotate
    matches "$(field '.source_files[].path')" /atomic
    contains "$(saved '.lines[].text')" 'pages[at] = 1;'
}

@test "--stacks alone saves no source" {
    "$PAPITREE" --source=perf -e page-faults --stacks -q --json run.json -- ./pages
    lacks "$(<run.json)" 'pages[at]'
}

@test "simulated samples have their source too" {
    need_sim
    "$PAPITREE" --source=sim --annotate -q --json run.json -- ./pages
    contains "$(saved '.lines[].text')" 'pages[at] = 1;'
}

@test "a missing file is marked" {
    rm pages.c
    annotate
    equal "$(saved '[.state, .lines]')" '["missing",[]]'
    contains "$(<report)" 'is missing'
}

@test "a file that is newer than the program is marked" {
    touch -d tomorrow pages.c
    annotate
    matches "$(saved .state)" ^newer
    contains "$(<report)" 'newer than the program'
}

@test "CRLF and a missing last newline make no difference" {
    local expected
    expected=$(sed -n 3,7p pages.c)
    edit sed '8d; s/$/\r/'
    edit head -c -2
    annotate
    equal "$(saved '.lines[].text')" "$expected"
}

@test "a very long line is cut, and escapes and bytes that are not UTF-8 stay text" {
    edit sed "5s/\$/ \\x1b[31m \\xff $(printf 'é%.0s' {1..5000})/"
    annotate
    between 200 "$(saved '.lines[2].text | length')" 500
    lacks "$(<report)" $'\e'
}

@test "a source that is binary, too short, too large or a FIFO costs only its lines, with a notice" {
    local case
    for case in 'cp pages|not text' 'touch|fewer lines' 'truncate -s 65M|larger than 64 MiB' \
        'mkfifo|not a regular file'; do
        rm pages.c
        ${case%|*} pages.c
        touch -d yesterday pages.c
        annotate
        matches "$(field .notices)" "pages\.c: [^\"]*${case#*|}"
        contains "$(<report)" 'main (pages.c:5)'
    done
}
