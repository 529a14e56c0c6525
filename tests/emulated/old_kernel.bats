#!/usr/bin/env bats
# This machine's build on Linux 5.10, in an emulated x86-64 machine. OLD_KERNEL may name another
# kernel image, and OLD_KERNEL_OPTIONS adds to its command line.
load guest

# pack FOLDER BUSYBOX: as guest_pack, with this machine's libraries
pack() {
    local image=$1 programs=("$PAPITREE" "$HAZARDS" "$(command -v base64)")
    mkdir -p "$image"/{bin,dev,etc,proc,sys,tmp,opt/papitree}
    cp "$2" "$image/bin"
    ln -s busybox "$image/bin/sh"
    cp "$ROOT/tests/emulated/init" "$image"
    cp -rL "${programs[@]}" "$BUILD/libexec" "$image/opt/papitree"
    ldd "${programs[@]}" | grep -oP '\s\K/\S+' | sort -u | xargs cp -L --parents -t "$image"
    (cd "$image" && chmod -R a+rX . && find . | cpio --quiet -o -H newc -R 0:0)
}

setup_file() {
    local from home=$BATS_FILE_TMPDIR program
    export GUEST_UNAVAILABLE
    has_translator || GUEST_UNAVAILABLE='the translator is not built'
    for program in qemu-system-x86_64 cpio apt-get; do
        command -v "$program" >/dev/null || GUEST_UNAVAILABLE="the emulated guest needs $program"
    done
    [[ ${GUEST_UNAVAILABLE-} ]] || from=$("$ROOT/tests/emulated/old_kernel_fetch") ||
        GUEST_UNAVAILABLE="cannot download Debian 11's kernel"
    [[ -z ${GUEST_UNAVAILABLE-} ]] || return 0

    pack "$home/image" "$from/busybox" >"$home/initrd"
    mkfifo "$home/in" "$home/out"
    qemu-system-x86_64 -accel tcg -cpu Nehalem -m 1024 -nodefaults -display none -serial stdio \
        -nic none -no-reboot -kernel "${OLD_KERNEL:-$from/vmlinuz}" -initrd "$home/initrd" \
        -append "console=ttyS0 loglevel=1 panic=-1 cryptomgr.notests mitigations=off ${OLD_KERNEL_OPTIONS-}" \
        <"$home/in" >"$home/out" 2>&1 3>&- &
    export GUEST_PID=$!
    exec {GUEST_IN}>"$home/in" {GUEST_OUT}<"$home/out"
    export GUEST_IN GUEST_OUT
    equal "$(guest_answer)" ready
}

@test "the translator is chosen, and counts a pointer chase, its parent and another user's threads" {
    local loads=100000
    guest papitree -q --json run.json -- sh -c "/opt/papitree/libexec/papitree/self-check 64 $loads -1
        su user -c '/opt/papitree/hazards threads 2'"
    equal "$(field .sim_engine)" translator
    holds 'all(.processes[]; .flags == [] and .own.instructions > 0)'
    near "$(field '.processes[2].own."l1d-accesses"')" $loads 1
    holds '.processes[] | select(.argv[1] == "threads").threads | length == 3'
}

@test "the Valgrind engine counts there too" {
    compgen -G "$BUILD/libexec/papitree/sim-*" >/dev/null || skip "built without Valgrind's files"
    guest papitree -q --sim-engine=valgrind --json run.json -- busybox true
    holds '.totals.instructions > 0 and .processes[0].flags == []'
}
