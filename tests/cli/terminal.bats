#!/usr/bin/env bats
# An interactive shell in a real terminal emulator, with a server of the test's own.
# shellcheck disable=SC2016
load helpers

setup() {
    need_program tmux
    cd "$BATS_TEST_TMPDIR" || return
    term -f /dev/null new-session -d -x 400 -y 40 \
        "env -u PROMPT_COMMAND PS1='outer> ' HISTFILE=/dev/null bash --norc" 3>&-
    shows 'outer>'
}

teardown() {
    [[ ! -S socket ]] || { screen && term kill-server; }
}

term() { SHELL=/bin/sh tmux -u -S socket "$@"; }
screen() { term capture-pane -pJ -S -100; }
press() { term send-keys "$@"; }
# A line feed, because a carriage return that is typed ahead of readline would stay one.
enter() { term send-keys -l "$1" && press C-j; }
on_screen() { screen | grep -qE -- "$1"; }
shows() { eventually on_screen "$1"; }

@test "Ctrl-C reaches the command, and the report still comes" {
    enter "$PAPITREE --source=none sh -c 'echo ready | cat - /dev/tty; :'"
    shows '^ready'
    press C-c
    shows '─ cat - /dev/tty .*SIGINT'
    enter 'echo "status $?"'
    shows '^status 130'
}

@test "a command that traps Ctrl-C gets it once, and decides the status" {
    echo 'trap "echo trapped; n=\$((n + 1))" INT; echo ready; until [ "$n" ]; do sleep 0.05; done
        sleep 0.3; exit $((4 + n))' >script
    enter "$PAPITREE --source=none sh script; echo \"status \$?\""
    shows '^ready'
    press C-c
    shows '^status 5'
}

@test "Ctrl-Z stops the job and fg continues it" {
    has_sim && sim=sim
    for source in none ${sim-}; do
        enter "clear; $PAPITREE -q --source=$source sh -c 'echo $source-ready; head -n1 | sed s/^/got-/'"
        shows "^$source-ready"
        press C-z
        shows "Stopped.*source=$source"
        enter 'fg; echo "status $?"'
        enter "$source"
        shows "^got-$source"
        shows '^status 0'
        term clear-history
    done
}

@test "a descendant's SIGTSTP handler runs before the prompt returns" {
    # For 150 ms it computes, and so gives papitree no sign of life.
    echo 'handle() {
            local end=$((${EPOCHREALTIME/./} + 150000))
            while ((${EPOCHREALTIME/./} < end)); do :; done
            echo >handled; kill -STOP $$; exit
        }
        trap handle TSTP; echo ready; while :; do :; done' >script
    enter "LC_ALL=C $PAPITREE --source=none sh -c 'bash script; :'"
    shows '^ready'
    press C-z
    shows Stopped
    [[ -e handled ]]
    enter fg
    shows 'exit 0'
}

@test "a background job that reads the terminal stops until fg" {
    enter "set -b; $PAPITREE --source=none sed 's/^/got-/;q' &"
    shows Stopped
    enter fg
    enter line
    shows '^got-line'
}

@test "an interactive shell keeps its own job control" {
    enter "PS1='inner> ' $PAPITREE --source=none bash --norc"
    shows '^inner>'
    echo ready >file
    enter 'cat file -'
    shows '^ready'
    press C-z
    shows 'Stopped.*cat'
    enter 'kill -KILL %1; while [[ $(jobs -s) ]]; do sleep 0.05; done; exit 3'
    shows ': exit 3, '
    shows '─ cat file -'
}

@test "an editor and a pager work" {
    need_program nano
    need_program less
    seq 500 >file
    enter "$PAPITREE --source=none sh -c 'nano -I file && LESS= less file'"
    shows 'GNU nano'
    press edited Enter C-s C-x
    shows '^file'
    on_screen '^edited'
    press G
    shows '^500'
    press q
    shows '─ less file'
}

@test "a long simulation shows progress above a half-written line, and leaves it whole" {
    need_sim
    mkfifo gate
    enter "$PAPITREE --source=sim sh -c 'printf begun-; cat gate; :'"
    shows '^papitree: [0-9]+ s simulating, 0 done, 2 running: cat gate'
    echo ended >gate
    shows '^begun-ended$'
}
