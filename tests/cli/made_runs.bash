# made_run FILE FILTER [JQ-OPTION]...: saves the run that a filter of made_runs.jq gives
made_run() {
    jq -nc -L "$ROOT/tests/cli" "${@:3}" "include \"made_runs\"; $2" >"$1"
}
