# --help, docs/options.md and the man page say the same.
load ../cli/helpers

# Each option as `-e, --events LIST`, under its group's title.
options_in_table() {
    awk -F ' *@@ *' 'NF { gsub(/^ +|["\047]/, "") }
        NF == 1 { print }
        NF > 1 { print ($2 == "0" ? "" : "-" $2 ", ") "--" $1 ($3 == "" ? "" : " " $3) }' "$BUILD/options.txt"
}

@test "the reference has exactly the options that papitree has, in the same groups" {
    sed -n '/^## Options/,/^## /{s/^### //p; s/^| `\(-[^`]*\)` |.*/\1/p}' "$ROOT/docs/options.md" >documented
    options_in_table | diff - documented
}

@test "--help and the man page show every option" {
    need_program man
    local help manual option
    help=$("$PAPITREE" --help | tr '=' ' ')
    manual=$(MANWIDTH=80 man --warnings -l "$BUILD/papitree.1" 2>warnings | tr '=' ' ')
    equal "$(<warnings)" ""
    lacks "$manual" '`'
    while read -r option; do
        contains "$help" "$option"
        contains "$manual" "$option"
    done < <(options_in_table | grep '^-' | tr '=' ' ')
}

@test "the reference names every variable that papitree reads by name" {
    local variables variable
    variables=$(cd "$ROOT" && grep -rhoP '\bgetenv\("\K\w+' base counters report tracer | sort -u)
    contains "$variables" PAPITREE_SOURCE
    for variable in $variables; do
        contains "$(sed -n '/^## Environment/,/^## /p' "$ROOT/docs/options.md")" "\`$variable\`"
    done
}
