# The completions, typed into real shells on a terminal.
load ../cli/helpers

setup_file() {
    local home=$BATS_FILE_TMPDIR shell
    export TERMINALS=$home/socket
    mkdir "$home"/{bin,files,functions}
    touch "$home/files/saved-run.json" "$home/bin/only-this-program"
    # In place of papitree, a program that records its arguments.
    printf '#!/bin/sh\necho "$*" >"$HOME/typing" && mv "$HOME/typing" "$HOME/typed"\n' >"$home/bin/papitree"
    chmod +x "$home"/bin/*
    cp "$BUILD/completion.zsh" "$home/functions/_papitree"
    cp "$BUILD/completion.bash" "$home/functions/papitree"
    echo 'PS1="ready> "; . /usr/share/bash-completion/bash_completion; . ~/functions/papitree' >"$home/.bashrc"
    echo 'PS1="ready> "; fpath=(~/functions $fpath); autoload compinit; compinit -u' >"$home/.zshrc"
    for shell in bash zsh; do
        command -v tmux "$shell" >/dev/null || continue
        HOME=$home ZDOTDIR=$home PATH=$home/bin:$PATH \
            terminal new-session -d -s "$shell" -c "$home/files" "$shell" -i 3>&- || true
    done
}

teardown_file() {
    [[ ! -S $TERMINALS ]] || terminal kill-server
}

terminal() {
    tmux -f /dev/null -S "$TERMINALS" "$@"
}

at_prompt() {
    terminal capture-pane -pt "$1" | grep . | tail -n 1 | grep -q 'ready>$'
}

need_shells() {
    need_program tmux
    need_program zsh
    [[ -e /usr/share/bash-completion/bash_completion ]] || skip "bash-completion is not installed"
}

# completes TYPED RESULT: what papitree gets, in both shells, after TYPED, Tab and Enter
completes() {
    local shell typed=$BATS_FILE_TMPDIR/typed
    for shell in bash zsh; do
        rm -f "$typed"
        eventually at_prompt "$shell"
        terminal send-keys -t "$shell" "papitree $1" Tab Enter
        eventually test -e "$typed"
        equal "$shell: $(sed 's/[=,]$//' "$typed")" "$shell: $2"
    done
}

@test "every long option of --help is completed" {
    need_shells
    local option count=0
    for option in $("$PAPITREE" --help | grep -oP '^ +(-\w, )?\K--[a-z-]+'); do
        completes "${option%?}" "$option"
        ((++count))
    done
    equal "$count" "$(grep -c '^OPTION' "$ROOT/tracer/cli/options.def")"
}

@test "an option's value is completed after a space or an equals sign" {
    need_shells
    completes '--source si' '--source sim'
    completes '--source=pa' '--source=papi'
    completes '-q --top=3 --domain k' '-q --top=3 --domain kernel'
    completes '--sort=l2-m' '--sort=l2-misses'
    completes '-e cycles,page-f' '-e cycles,page-faults'
    completes '--sim-engine v' '--sim-engine valgrind'
    completes '--sim-model=l' '--sim-model=lru'
    completes '--callgrind sa' '--callgrind saved-run.json'
    completes '--compare --fail-above memory-c' '--compare --fail-above memory-cost'
    completes '-o sa' '-o saved-run.json'
    completes '--json=sa' '--json=saved-run.json'
}

@test "the command, and then its own arguments, are completed" {
    need_shells
    completes 'only-this-p' 'only-this-program'
    completes '-e sched:sched_switch --threads only-this-p' '-e sched:sched_switch --threads only-this-program'
    completes '--source=sim -- only-this-p' '--source=sim -- only-this-program'
    completes '-I 100 only-this-program sa' '-I 100 only-this-program saved-run.json'
    completes 'only-this-program --by-pro' 'only-this-program --by-pro'
}

@test "saved runs are completed after --load and --compare" {
    need_shells
    completes '--load sa' '--load saved-run.json'
    completes '--compare saved-run.json sa' '--compare saved-run.json saved-run.json'
    completes '--load saved-run.json --by-pro' '--load saved-run.json --by-program'
}

# offered NAME: the values that the completions have for an argument
offered() {
    sed -n "s/^ *$1) compadd \(.*\) ;;/\1/p; s/^ *$1) _values -s , event \(.*\) ;;/\1/p" \
        "$BUILD/completion.zsh" | grep .
}

# is_named_in_refusal NAME OPTION...: papitree lists the offered values when it gets a wrong one
is_named_in_refusal() {
    local value values
    values=$(offered "$1")
    run -125 "$PAPITREE" "${@:2}" nonsense true
    for value in $values; do grep -qE " $value(,| or|$)" <<<"$output"; done
}

@test "papitree knows the sources, domains and sort keys that the completions offer" {
    is_named_in_refusal SOURCE --source
    is_named_in_refusal DOMAIN --domain
    need_sim
    is_named_in_refusal KEY --source=sim --sort
}

@test "papitree knows the events that the completions offer" {
    local event events
    events=$(offered LIST)
    run -125 "$PAPITREE" --source=perf -e nonsense true
    contains "$output" "no such event"
    for event in $events; do
        run "$PAPITREE" --source=perf -e "$event" true
        lacks "$output" "no such event"
    done
}
