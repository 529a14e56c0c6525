# For the tests that use --html in headless Chromium, as a person would. tests/browser/drive.js has
# the words of their steps, and fails a test whose page throws, opens a dialog or requests anything.
load helpers
load made_runs

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need_program chromium
    need_program node
}

# page FILTER [JQ-OPTION]...: writes a made-up run as run.json and page.html
page() {
    made_run run.json "include \"page_runs\"; $1" "${@:2}"
    "$PAPITREE" -q --load run.json --html page.html
}

# steps <SCRIPT: opens page.html in a window of 1280 by 800, and runs the script
steps() {
    local status=0
    timeout 240 node "$ROOT/tests/browser/drive.js" page.html || status=$?
    ((status != 77)) || skip "Chromium's sandbox does not work for this user"
    return "$status"
}
