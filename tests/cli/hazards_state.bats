#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016
load hazards

@test "the command's arguments are its own, even those that look like options" {
    answers '1 1 0 0' 'args=4 bytes=10' args --json '' -q --
}

@test "odd arguments arrive, and are recorded, byte for byte" {
    answers '1 2 0 0' 'args=8 bytes=38' argv-odd
    equal "$(field '.processes[-1].argv[2:6]')" '["two\nlines","","\u001b[31mred\r\t",{"hex":"ffc080"}]'
    equal "$(field '.processes[-1].argv[-1]')" ''
}

@test "a megabyte of arguments arrives whole, and its record is cut and marked" {
    answers '1 2 0 0' 'args=16 bytes=1048576' argv-big
    holds '.processes[-1] | .flags == ["argv-cut"] and (.argv | join(" ") | length) <= 32768'
}

@test "every number of arguments is recorded, on either side of what one read of the stack holds" {
    traced none -- env -i sh -c 'while [ $# -lt 520 ]; do set -- "$@" $#; /bin/true "$@"; done'
    holds '.processes[1:] | length == 520 and all(.argv[1:] == [range(.id) | tostring])'
}

@test "where a container forbids process_vm_readv, arguments and environment are still read" {
    need_program strace
    for source in $(sources); do
        use_source "$source"
        run -0 env -i A=1 ASAN_OPTIONS=detect_leaks=0 "$(command -v strace)" -o calls \
            -e inject=process_vm_readv:error=EPERM "${tracer[@]}" -- /usr/bin/printenv A
        grep -q INJECTED calls
        equal "$output $(field '.processes[0] | [.argv, .status]')" '1 [["/usr/bin/printenv","A"],null]'
    done
}

@test "a 32-bit program's arguments and path are read" {
    echo '.globl _start; _start: mov $1, %eax; mov $5, %ebx; int $0x80' >narrow.s
    cc -m32 -nostdlib -static -o narrow narrow.s || skip "this compiler makes no 32-bit x86 code"
    ./narrow || (($? == 5)) || skip "this kernel runs no 32-bit programs"
    ln -s narrow link
    run -5 traced none --release link -- bash -c 'exec -a name ./link one two'
    equal "$(field '.processes[0] | [.argv, .flags]')" '[["name","one","two"],["released"]]'
}

# same_state SETUP: after a shell's SETUP, the command sees the same with papitree as without
same_state() {
    local source start=(bash -c "$1 \"\$@\"" _)
    "${start[@]}" "$HAZARDS" state >expected
    for source in $(sources) none; do
        use_source "$source"
        "${start[@]}" "${tracer[@]}" -- "$HAZARDS" state >got
        equal "$source: $(<got)" "$source: $(<expected)"
    done
}

@test "descriptors, limits and signal state are inherited exactly" {
    same_state ''
    same_state 'exec 7</dev/null 0<&- 2>&-;'
    same_state 'ulimit -Sn 100;'
    same_state 'env --ignore-signal=CHLD,PIPE,INT --block-signal=TERM,USR1'
}

@test "the environment is inherited exactly, under every source" {
    for source in $(sources); do
        use_source "$source"
        run -0 env -i A=1 'B=two words' "${tracer[@]}" -- /usr/bin/env
        equal "$output" $'A=1\nB=two words'
    done
}

@test "make's jobserver reaches a sub-make" {
    printf 'all:\n\t+@%s --source=none -q -- $(MAKE) -s a b\n' "$PAPITREE" >Makefile
    # Neither job can finish unless the other runs beside it.
    printf 'a:\n\t@echo hello >pipe\nb:\n\t@cat pipe\n' >>Makefile
    mkfifo pipe
    run -0 timeout 30 make -s -j2
    equal "$output" hello
}

@test "a child that papitree inherited is neither waited for nor listed" {
    mkfifo gate
    timeout 30 sh -c "cat gate >/dev/null & true & exec $PAPITREE --source=none --wait-all -q --json run.json -- sleep 0.1" 3>&-
    echo >gate
    equal "$(field '.processes | map(.argv[0])')" '["sleep"]'
}
