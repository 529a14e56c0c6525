#!/usr/bin/env bats
# shellcheck disable=SC2154
load helpers

# refused MESSAGE OPTION...: 125, with the cause, and before the command starts
refused() {
    run -125 --separate-stderr "$PAPITREE" "${@:2}" touch started
    contains "$stderr" "$1"
    [[ ! -e started ]]
}

@test "bad options are refused before the command starts" {
    refused "unknown option '--nonsense'" --nonsense
    refused "unknown option '-Z'" -Z
    refused "did you mean --subtree?" --subt
    refused "--json needs FILE before '--'" --json --
    refused "--top needs N as a whole number" --top=many --
    refused "not 'everywhere'" --domain everywhere
    refused "no-such-event" -e no-such-event --
    refused "missing/report" -o missing/report --
    refused "--all-cpus can't be combined with --threads" -a --threads
    refused "--pid can't be combined with a command" -p 1 --
}

@test "an option's text can't reach the terminal as an escape sequence" {
    run -125 "$PAPITREE" $'--\e[2J'
    lacks "$output" $'\e'
}

@test "a missing command gives 127, and one that can't run 126" {
    run -127 "$PAPITREE" --source=none -- no-such-command
    equal "$output" 'papitree: cannot run no-such-command: command not found'
    touch plain
    run -126 "$PAPITREE" --source=none --json run.json -- ./plain
    equal "$output" 'papitree: cannot run ./plain: Permission denied'
    [[ ! -e run.json ]]
}

@test "a command that itself exits 127 is reported like any other" {
    run -127 "$PAPITREE" --source=none -- sh -c 'exit 127'
    contains "$output" 'exit 127'
}

@test "a quoted pipeline gets the advice to use a shell" {
    run -127 "$PAPITREE" --source=none 'ls | wc'
    contains "$output" "sh -c"
}

@test "with no command it says what to type" {
    run -125 "$PAPITREE"
    contains "$output" 'papitree -- make -j4'
}

@test "--help fits 80 columns, and --version names the release" {
    run -0 --separate-stderr "$PAPITREE" --help
    contains "$output" 'Usage: papitree'
    between 40 "$(wc -L <<<"$output")" 80
    equal "$("$PAPITREE" --version)" "papitree $(sed -n 's/^VERSION := //p' "$ROOT/Makefile")"
    run -125 sh -c "$PAPITREE --help >/dev/full"
}

@test "PAPITREE_SOURCE sets the default, and --source overrides it" {
    PAPITREE_SOURCE=$' None\r' "$PAPITREE" -q --json run.json true
    equal "$(field .source)" none
    PAPITREE_SOURCE=nonsense "$PAPITREE" -q --source=none true
    PAPITREE_SOURCE=nonsense refused nonsense
}

@test "the report goes to stderr, and the command keeps its own streams" {
    run -0 --separate-stderr "$PAPITREE" --source=none -- sh -c 'cat; echo err >&2' <<<in
    equal "$output" in
    equal "${stderr_lines[0]}" err
    contains "$stderr" '2 processes'
}

@test "a failure in any repeat is the exit status" {
    run -3 "$PAPITREE" --source=none -r 3 -- sh -c 'echo >>runs; [ $(wc -l <runs) != 2 ] || exit 3'
    equal "$(wc -l <runs)" 3
}

@test "a /proc of another pid namespace is refused, not misread" {
    unshare -Urpf true || skip "user namespaces are not available"
    run -125 unshare -Urpf "$PAPITREE" --source=none true
    contains "$output" --mount-proc
}
