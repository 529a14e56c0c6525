# For tests of --compare, on runs made up with made_runs.jq.

# runs OLD-FILTER NEW-FILTER
runs() {
    made_run old.json "$1"
    made_run new.json "$2"
}

compare() {
    "$PAPITREE" --compare old.json new.json "$@"
}

# What follows the totals, with its spaces squeezed.
processes() {
    compare "$@" | sed -n '/^\(Changed\|No change\)/,$p' | tr -s ' \n'
}

# alone EVENT OLD NEW [FILTER]: runs of one process with one count
alone() {
    runs "[process(null; [\"a\"]; {\"$1\": $2})] | ${4:-run}" "[process(null; [\"a\"]; {\"$1\": $3})] | ${4:-run}"
}

# For a filter: `profile` takes [SAMPLES, FUNCTION, CALLER...] for each stack, at 1000 events a
# sample. A function may be NAME:LINE in the file code.c.
# shellcheck disable=SC2016,SC2034
SAMPLING='def profile($stacks):
    ([$stacks[][1:][]] | unique) as $names
    | .profile = {lost_samples: 0,
        frames: [$names[] | (capture("^(?<name>.*):(?<line>[0-9]+)$") // {name: ., line: "0"})
            | {function: .name, object: "/bin/a", line: (.line | tonumber),
               file: (if .line == "0" then null else "code.c" end)}],
        stacks: [$stacks[] | {samples: .[0], weight: (1000 * .[0]),
            frames: [.[1:][] as $name | $names | index([$name])]}]};
    def sampled: run | simulated | .sampled_event = "l1d-misses";
    def region($name; $calls; $own): .regions += [{name: $name, calls: $calls, own: $own}];'

# as_html FILE: the Markdown as GitHub's own parser reads it
as_html() {
    cmark-gfm --unsafe -e table -e strikethrough -e autolink -e tasklist -e footnotes "$1"
}

# The rows of the HTML tables in stdin, a line each, with tabs between cells and no other tags.
table_rows() {
    tr -d '\n' | sed 's|</tr>|\n|g' | sed -n 's|.*<tr>||p' | sed 's|</t[dh]>|\t|g; s|<[^>]*>||g; s|\t$||'
}

# Text that would be markup in any place where it was not escaped, and the same as HTML shows it.
# shellcheck disable=SC2016,SC2034
MARKUP='`a``|\|<i>*b*[c](d)@e'
# shellcheck disable=SC2016,SC2034
MARKUP_SHOWN='`a``|\|&lt;i&gt;*b*[c](d)@e'

# The HTML in stdin has no tag that users' text could have made, and no mention outside code.
has_no_markup() {
    local html
    html=$(cat)
    equal "$(grep -oE '<(i|em|a|del|img|ul|ol|blockquote|h[12])[ >]' <<<"$html")" ""
    lacks "$(tr '\n' ' ' <<<"$html" | sed 's|</code>|\n|g' | sed 's|<code.*||')" @e
}

# repeats NAME COUNT...: NAME-1.json and so on, of one process with that many L1d misses
repeats() {
    local count number=0
    for count in "${@:2}"; do
        made_run "$1-$((++number)).json" "[process(null; [\"a\"]; {\"l1d-misses\": $count})] | run"
    done
}
