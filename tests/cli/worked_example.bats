# The worked example of docs/guide.md, run as it is printed there.
load helpers

# block LANGUAGE NUMBER: that fenced block of the example
block() {
    awk -v language="$1" -v number="$2" '
        /^## / { inside = $0 == "## A worked example" }
        /^```/ { printing = inside && substr($0, 4) == language && ++seen == number; next }
        printing' "$ROOT/docs/guide.md"
}

@test "the guide's example leads to the line and the allocation, and proves the cure" {
    need_sim
    block c 1 >grid.c
    PATH=$BUILD:$PATH run -0 bash -ec "$(block sh 1)"
    contains "$(grep -A1 'samples:' <<<"$output")" "main, in inlined sum (grid.c:16)"
    [[ $output =~ %\ +16\ \|\ +total\ \+=\ grid ]]
    contains "$output" "in 1 block from make_grid (grid.c:7)"
    contains "$(grep -A1 ' 16 |' <<<"$output")" "on 1 block from make_grid (grid.c:7): wide stride"
    contains "$(grep 'wide stride' <<<"$output")" "$((1500 * 8)) bytes apart"

    PATH=$BUILD:$PATH run -0 bash -ec "$(block sh 2)"
    # The Valgrind engine only samples, and so names the inlined function.
    [[ $(grep -A1 FUNCTION <<<"$output") =~ -[0-9.]+%\ +(main|sum)\ in\ grid ]]
    # Both versions write each line of the grid once. By columns every read misses; by rows, 1 in 8.
    near "$(field '.totals["l1d-misses"]' old.json)" $((1500 * 1500 * 9 / 8)) 2
    near "$(field '.totals["l1d-misses"]' new.json)" $((1500 * 1500 * 2 / 8)) 2
    "$PAPITREE" -q --compare old.json new.json --json change.json
    between -0.9 "$(field '.totals[] | select(.name == "miss-cost").growth' change.json)" -0.33
}
