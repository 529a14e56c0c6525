# The action of packaging/github, on a shallow clone as a runner has it.
# shellcheck disable=SC2016
load helpers

ACTION=$ROOT/packaging/github

# commit EXTRA: a version of a program in which `middle` has that many more instructions
commit() {
    echo "exec $WORKLOADS/call_shapes calls $1" >origin/benchmark.in
    git -C origin add .
    git -C origin -c user.name=A -c user.email=a@example.org commit -qm "Spend $1"
}

history() {
    need_translator
    git init -q origin
    git -C origin config uploadpack.allowAnySHA1InWant true
    for extra; do commit "$extra"; done
    git clone -q --depth=1 "file://$PWD/origin" workspace
}

default_of() {
    sed -n "/^  $1:/,/default:/ s/.*default: //p" "$ACTION/action.yml"
}

# gate [VARIABLE=VALUE]...
gate() {
    : >summary.md
    env -C workspace RUNNER_TEMP="$PWD" GITHUB_STEP_SUMMARY="$PWD/summary.md" GITHUB_OUTPUT="$PWD/outputs" \
        GATE_PAPITREE="$PAPITREE" GATE_LIMIT="$(default_of limit)" GATE_CACHES="$(default_of caches)" \
        GATE_BUILD='cp benchmark.in benchmark' GATE_RUN='sh benchmark' "$@" "$ACTION/gate"
}

@test "the gate fails a slower change, and its summary names the function" {
    history 0 40000
    run -1 gate
    contains "$(<summary.md)" 'FAILED: estimated-cycles'
    contains "$(<summary.md)" '| `middle` in '
    lacks "$(<summary.md)" Warning
    equal "$(field .geometry "$(sed 's/^results=//' outputs)/old.json")" "$(default_of caches)"
    equal "$(git -C workspace status --short) $(git -C workspace worktree list | wc -l)" ' 1'
}

@test "the gate passes an equal change, and compares with the base that it is given" {
    history 0 40000 40002
    run -0 gate
    contains "$(<summary.md)" "No function's counts changed"
    run -1 gate GATE_BASE="$(git -C origin rev-parse HEAD~2)"
}

@test "the gate never passes on what did not build, run or compare" {
    history 0 2
    run -125 gate GATE_BUILD=false
    contains "$(<summary.md)" 'the base did not build'
    run -125 gate GATE_RUN='exit 3'
    contains "$(<summary.md)" 'ended with status 3'
    run -125 gate GATE_BASE=nowhere
    contains "$(<summary.md)" 'could not be fetched'
    run -125 gate GATE_LIMIT=nonsense GATE_RUN=true
    contains "$(<summary.md)" 'nothing was compared'
}

@test "actionlint accepts the example with the action, and knows the action's inputs" {
    local prefix=${TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/papitree}/actionlint
    local workflow=.github/workflows/example.yml
    need_program micromamba
    [[ -x $prefix/bin/actionlint ]] ||
        micromamba create -qy -p "$prefix" --override-channels -c conda-forge actionlint ||
        skip "cannot download conda-forge's actionlint"
    git init -q .
    mkdir -p .github/workflows
    cp -r "$ACTION" action
    sed 's|OWNER/.*|./action|' "$ACTION/example-workflow.yml" >$workflow
    "$prefix/bin/actionlint" "$ACTION/example-workflow.yml" $workflow
    sed -i 's/ run: / runs: /' $workflow
    run -1 "$prefix/bin/actionlint" $workflow
    contains "$output" 'missing input "run"'

    # It reads the steps of workflows only, so the action's are given to it as one.
    {
        printf '%s\n' 'on:' '  workflow_call:' '    inputs:'
        sed -n '/^inputs:/,/^outputs:/ s/^  \([a-z]*\):$/      \1: {type: string}/p' action/action.yml
        printf '%s\n' 'jobs:' ' gate:' '  runs-on: ubuntu-24.04'
        sed -n '/^  steps:/,$p' action/action.yml
    } >$workflow
    "$prefix/bin/actionlint" $workflow
}
