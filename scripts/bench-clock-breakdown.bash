# The checks of --breakdown, for scripts/bench-clock.
# shellcheck disable=SC2016,SC2154 # the commands are quoted for hyperfine; the variables are that script's

# Debian's own programs, with their usual buffering.
PATH=/usr/bin:$PATH
unset PYTHONUNBUFFERED
examples=/usr/share/doc/zlib1g-dev/examples

# About 4 MB of real text, and its first quarter.
make_inputs() {
    [[ ! -e text ]] || return 0
    cat /usr/include/linux/*.h >text
    head -c 1000000 text >part
    gzip -k text
    bzip2 -k text
    seq -w 300000 >sorted
    shuf --random-source=<(cat text.gz text.bz2) sorted >shuffled
}

# estimate COMMAND: prints its totals under --breakdown. The command is one quoted string.
estimate() {
    eval "sim --breakdown -- $1" </dev/null
    jq -c .totals run.json
}

check_slowdowns() {
    local name part version found=0 count=0
    printf '\n| Slowdown | By the clock | By estimated-cycles | The part that grew most |\n|---|---|---|---|\n' >>details
    while read -r name part; do
        take_turns "$rounds" "${slowdowns@Q} $name fast" "${slowdowns@Q} $name slow"
        for version in fast slow; do
            estimate "${slowdowns@Q} $name $version" >$version
        done
        jq -s '. as [$fast, $slow] | {growth: ($slow["estimated-cycles"] / $fast["estimated-cycles"]),
            part: (["work", "miss", "branch", "code", "kernel"] | map(. + "-cost") | max_by($slow[.] - $fast[.]))}' \
            fast slow >change
        count=$((count + 1))
        [[ $(jq ".growth >= 1.3 and .part == \"$part\"" change) == false ]] || found=$((found + 1))
        printf '| %s | %.1fx | %.1fx | %s |\n' "$name" "$(jq '.[1] / .[0]' seconds)" "$(jq .growth change)" \
            "$(jq -r .part change)" >>details
    done < <("$slowdowns")
    row 'Jobs of slowdowns.c whose estimate grows 1.3 times or more, led by the right part' $found "%d of $count" "== $count"
}

# Each has a name and two ways to do one job, on a line each.
rivals() {
    local walk='import random; a = list(range(400000)); b = a[:]; random.seed(1); random.shuffle(b)'
    local allocate='python3 -c "for _ in range(1500): b = bytearray(200000)"'
    cat <<END
sort: sorted or shuffled lines
sort --parallel=1 sorted
sort --parallel=1 shuffled
dd: large or small blocks
dd if=text of=/dev/null bs=4096 conv=ucase status=none
dd if=text of=/dev/null bs=64 conv=ucase status=none
awk: buffered or not
awk '{ print }' text
awk '{ print; fflush() }' text
xz: level 0 or 3
xz -T1 -0c part
xz -T1 -3c part
wc: lines or words
wc -l text text text
wc -w text text text
checksums: CRC or MD5
cksum text text text text text text
md5sum text text text text text text
gzip: level 1 or 6
gzip -1c part
gzip -6c part
decompression: gzip or bzip2
gzip -dc text.gz
bzip2 -dc text.bz2
gcc: -O0 or -O2
gcc -O0 -S -o /dev/null $examples/gzappend.c
gcc -O2 -S -o /dev/null $examples/gzappend.c
bash: printf -v or a subshell
bash -c 'for ((i = 0; i < 200; i++)); do printf -v s %d \$i; done'
bash -c 'for ((i = 0; i < 200; i++)); do s=\$(printf %d \$i); done'
python: objects in or out of order
python3 -c "$walk; [sum(a) for _ in range(20)]"
python3 -c "$walk; [sum(b) for _ in range(20)]"
python: buffered or not
python3 -c "for i in range(100000): print(i)"
python3 -u -c "for i in range(100000): print(i)"
malloc: from the heap or by mmap
$allocate
env MALLOC_MMAP_THRESHOLD_=65536 $allocate
perl: join or repeated copying
perl -e '\$s .= \$_ for 1..20000'
perl -e '\$s = \$_ . \$s for 1..20000'
END
}

check_rivals() {
    local name one other
    make_inputs
    while read -r name && read -r one && read -r other; do
        take_turns "$rounds" "$one" "$other"
        { estimate "$one" && estimate "$other"; } | jq -sc --arg name "$name" --slurpfile seconds seconds '
            def ratio: .[1] / .[0];
            {$name, clock: ($seconds[0] | ratio), cycles: (map(.["estimated-cycles"]) | ratio),
                instructions: (map(.instructions) | ratio)}'
    done < <(rivals) >ratios
    jq -s 'map(select(.clock >= 1.5 or 1 / .clock >= 1.5) | (.clock > 1) == (.cycles > 1))' ratios >pairs
    row 'Pairs of real commands that are 1.5 times apart by the clock' "$(jq length pairs)" %d '>= 12'
    row 'Those that the estimate puts in the same order' \
        "$(jq '100 * (map(select(.)) | length) / length' pairs)" '%.0f%%' '>= 90'
    {
        printf '\n| Second over first | By the clock | By estimated-cycles | By instructions |\n|---|---|---|---|\n'
        jq -r '"| \(.name) | \([.clock, .cycles, .instructions | . * 100 | round / 100] | join(" | ")) |"' ratios
    } >>details
}

# A name and a command on each line.
programs() {
    cat <<END
cc1 gcc -O2 -S -o /dev/null $examples/gun.c
gzip gzip -c text
gunzip gzip -dc text.gz text.gz text.gz
xz xz -T1 -c part
bzip2 bzip2 -c part
bunzip2 bzip2 -dc text.bz2
sort sort --parallel=1 text text
md5sum md5sum text text text text text text text text text text text text
awk awk '{ for (i = 1; i <= NF; i++) seen[\$i]++ } END { for (word in seen) print word }' text
sed sed -E 's/[a-z]+_([a-z]+)/\\1/g' part part
python python3 -c 'import ast, argparse; [ast.unparse(ast.parse(open(argparse.__file__).read())) for _ in range(3)]'
perl perl -ne '\$seen{lc \$_}++ for /\\w+/g' part part
bash bash -c 'for ((i = 0; i < 25000; i++)); do s=\${s:0:20}\$i; done'
objdump objdump -d /usr/bin/make /usr/bin/tar
END
}

check_programs() {
    local name command commands
    make_inputs
    mapfile -t commands < <(programs | cut -d' ' -f2-)
    take_turns "$rounds" "${commands[@]}"
    while read -r name command; do
        estimate "$command" | jq -c --arg name "$name" '{$name} + .'
    done < <(programs) | jq -s --slurpfile seconds seconds \
        '[., $seconds[0]] | transpose | map(.[0] + {ns: (.[1] * 1e9)})' >figures
    for name in estimated-cycles instructions memory-cost; do
        row "CPU time over \`$name\`, across $(jq length figures) programs: most over least" \
            "$(jq "map(.ns / .[\"$name\"]) | max / min" figures)" %.2fx "$([[ $name != est* ]] || echo '<= 2.5')"
    done
    # The model takes the LLC for the process's own. Other tenants can make it as slow as memory.
    row 'Nanoseconds for a step of a random chase through 4 MB, which the model finds in the LLC' \
        "$("$kernels" chase-random 4096 2000000)" %.0f
    {
        printf '\n| Program | ns for each estimated cycle | Work | Misses | Branches | Code | Kernel |\n|---|---|---|---|---|---|---|\n'
        jq -r '.[] | .["estimated-cycles"] as $cycles | "| \(.name) | \(100 * .ns / $cycles | round / 100) | \(
            [.[("work", "miss", "branch", "code", "kernel") + "-cost"] | "\(100 * . / $cycles | round)%"] | join(" | ")) |"' figures
    } >>details
}

check_repeats() {
    seq 10000 >numbers
    spread "gzip with \`--breakdown\`" 1 --breakdown -- gzip -c numbers
}

check_overhead() {
    local name command
    make_inputs
    while read -r name command; do
        take_turns $(((rounds + 1) / 2)) "${simulator[*]@Q} -- $command" "${simulator[*]@Q} --breakdown -- $command"
        jq -c --arg name "$name" '{$name, ratio: (.[1] / .[0])}' seconds
    done < <(programs) | jq -s . >ratios
    row "CPU time of \`--breakdown\` over the plain simulated run's: geometric mean of $(jq length ratios) programs" \
        "$(jq 'map(.ratio | log) | add / length | exp' ratios)" %.2fx '<= 1.6'
    jq -r '"\nCPU time of --breakdown over the plain run: \(map("\(.name) \(.ratio * 100 | round / 100)") | join(", "))"' ratios >>details
}
