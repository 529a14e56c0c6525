# For the tests that use --html in headless Chromium, as a person would. tests/browser/steps.js has
# the words of their steps, and fails a test whose page throws, opens a dialog or requests anything.
load helpers
load made_runs

setup_file() {
    command -v node >/dev/null || return 0
    read -r BROWSER_SERVER < <(exec node "$ROOT/tests/browser/drive.js" serve "$BATS_FILE_TMPDIR" 3>&-)
}

teardown_file() {
    [[ -n ${BROWSER_SERVER-} ]] || return 0
    kill "$BROWSER_SERVER"
    # Chromium writes to its profile until it exits, and bats is about to remove that.
    while [[ $(state_of "$BROWSER_SERVER") == [!Z] ]]; do sleep 0.05; done
}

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

# steps <SCRIPT: opens page.html in a window of 1280 by 720, and runs the script
steps() {
    local status=0
    node "$ROOT/tests/browser/drive.js" run "$BATS_FILE_TMPDIR" || status=$?
    ((status != 77)) || skip "Chromium's sandbox does not work for this user"
    return "$status"
}
