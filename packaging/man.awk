# Turns docs/options.md into the man page. It knows the Markdown that the page uses: headings,
# paragraphs, indented code, `code`, links, and tables of two columns.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/~/, "\\(ti", text)
    return (text ~ /^\./ ? "\\&" : "") text
}

function inline(text,    pieces, count, i, result) {
    gsub(/\]\([^)]*\)/, "", text)
    count = split(escaped(text), pieces, "`")
    for (i = 1; i <= count; i++) {
        if (i % 2) gsub(/\[/, "", pieces[i])
        result = result (i % 2 ? pieces[i] : "\\fB" pieces[i] "\\fR")
    }
    return result
}

function enter(kind) {
    if (block == kind) return
    if (block == "code") print ".EE\n.RE"
    if (kind == "code") print ".PP\n.RS 4\n.EX"
    if (kind == "text") print ".PP"
    block = kind
    row = 0
}

/^# / {
    print ".nr HY 0\n.TH PAPITREE 1 \"\" \"papitree " version "\" \"User Commands\"\n.ad l"
    print ".SH NAME\npapitree \\- cache hit rates and other counts for each process of a command"
    next
}
/^$/ { enter(""); next }
/^## / { print ".SH " toupper(substr($0, 4)); next }
/^### / { print ".SS " substr($0, 5); next }
/^    / { enter("code"); print escaped(substr($0, 5)); next }

/^\|/ {
    enter("table")
    split($0, cells, / *\| */)
    if (++row > 2) print ".TP\n" inline(cells[2]) "\n" inline(cells[3])
    next
}

{ enter("text"); print inline($0) }

END { enter("") }
