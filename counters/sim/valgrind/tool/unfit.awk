# nm -gP VALGRINDS_LIBRARIES | awk -f unfit.awk - SOURCE...
#
# Prints each source that uses a symbol which the libraries lack. The linker wraps only the calls
# between one object file and another, so a wrapped function must also have such a caller.

FILENAME == "-" {
    if ($2 == "U") called[$1]
    else defined[$1]
    next
}

/^WRAP\(/ {
    split($0, words, /, */)
    if (!(words[2] in defined && words[2] in called)) unfit[FILENAME]
}

{
    for (rest = $0; match(rest, /VG_\([A-Za-z0-9_]+\)/); rest = substr(rest, RSTART + RLENGTH))
        if (!(("vgPlain_" substr(rest, RSTART + 4, RLENGTH - 5)) in defined)) unfit[FILENAME]
}

END {
    for (source in unfit) print source
}
