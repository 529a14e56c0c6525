# Fills in a completion script. The first file is options.def as packaging/build.mk expands it.

BEGIN {
    FS = " *@@ *"
    values["@SOURCES@"] = "auto papi perf sim none"
    values["@ENGINES@"] = "translator valgrind"
    values["@MODELS@"] = "cpu lru"
    values["@DOMAINS@"] = "user kernel all"
    values["@KEYS@"] = "cpu elapsed memory instructions l1d-hit l2-hit llc-hit l1d-misses " \
        "l2-misses llc-misses miss-cost memory-cost share vs-parent pid command"
    values["@EVENTS@"] = "cache instructions cycles branches branch-misses l1d-accesses " \
        "l1d-misses l2-accesses l2-misses llc-accesses llc-misses page-faults " \
        "context-switches cpu-migrations task-clock miss-cost memory-cost prefetched-lines " \
        "sharing-misses dtlb-accesses dtlb-misses"
    values["@LIMITS@"] = "miss-cost memory-cost instructions cycles l1d-accesses l1d-misses l2-misses " \
        "llc-misses dtlb-misses page-faults cpu elapsed memory"
}

function unquoted(text) {
    return substr(text, 2, length(text) - 2)
}

function add(option, joiner, argument, repeats, text) {
    bash = bash "        [" option "]=" (argument == "" ? "''" : "'" argument "'") "\n"
    gsub(/\[|\]|:/, "\\\\&", text)
    gsub(/'/, "'\\''", text)
    zsh = zsh "    '" (repeats ? "*" : "") option (argument == "" ? "" : joiner) "[" text "]"
    zsh = zsh (argument == "" ? "" : ": :{_papitree_value " argument "}") "'\n"
}

FNR == NR {
    if (NF < 5) next
    sub(/^ +/, "")
    repeats = $4 == "list" || $4 == "texts"
    add("--" unquoted($1), "=", unquoted($3), repeats, unquoted($5))
    if ($2 != "0") add("-" unquoted($2), "+", unquoted($3), repeats, unquoted($5))
    next
}

/@BASH_OPTIONS@/ { printf "%s", bash; next }
/@ZSH_OPTIONS@/ { printf "%s", zsh; next }

{
    for (name in values) sub(name, values[name])
    print
}
