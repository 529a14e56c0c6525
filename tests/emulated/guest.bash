# An emulated arm64 machine, whose kernel drives a PMU that counts instructions and cycles (two to
# an instruction) exactly with one CPU, and to about 2% with two. Cache events read zero.
# A test file boots it once:
#
#   load guest
#   setup_file() { guest_boot 1 tests/workloads/hazards; }
#
#   @test "..." {
#       guest papitree --json run.json -e instructions -- hazards exit 0
#       holds '.totals.instructions > 0'
#   }
#
# The guest is thrown away, so tests may change any setting in it.
load ../cli/helpers

GUEST_CC=aarch64-linux-gnu-gcc
export GUEST_BUILD=$BUILD/arm64

# Sets GUEST_SYSROOT, or GUEST_UNAVAILABLE to the reason with which each test is then skipped.
guest_prepare() {
    local program
    export GUEST_SYSROOT GUEST_UNAVAILABLE
    for program in qemu-system-aarch64 "$GUEST_CC" cpio apt-get; do
        command -v "$program" >/dev/null || GUEST_UNAVAILABLE="the emulated guest needs $program"
    done
    [[ ${GUEST_UNAVAILABLE-} ]] || GUEST_SYSROOT=$("$ROOT/tests/emulated/fetch-sysroot") ||
        GUEST_UNAVAILABLE="cannot download Debian's arm64 packages for the emulated guest"
}

# guest_make [TARGET|VARIABLE=VALUE]...: cross-compiles into $GUEST_BUILD
guest_make() {
    local libraries=$GUEST_SYSROOT/usr/lib/aarch64-linux-gnu
    mkdir -p "$GUEST_BUILD"
    PATH=$PATH_FOR_BUILDS PKG_CONFIG_SYSROOT_DIR=$GUEST_SYSROOT \
        PKG_CONFIG_LIBDIR=$libraries/pkgconfig:$GUEST_SYSROOT/usr/share/pkgconfig \
        flock "$GUEST_BUILD/lock" make -s -j"$(nproc)" -C "$ROOT" BUILD="$GUEST_BUILD" \
        CC="$GUEST_CC${CI:+ -Werror}" PKG_CONFIG=pkg-config CPPFLAGS="--sysroot=$GUEST_SYSROOT" \
        LDFLAGS="--sysroot=$GUEST_SYSROOT -L$libraries" "$@"
}

# guest_pack FOLDER [FILE]...: lays out the guest's files in FOLDER, and prints their archive
guest_pack() {
    local image=$1 from=$GUEST_SYSROOT
    shift
    mkdir -p "$image"/{bin,dev,etc,lib,proc,sys,tmp,opt/papitree,usr/share}
    chmod 1777 "$image/tmp"
    find "$from" -regex '.*/lib/aarch64-linux-gnu/[^/]*\.so[.0-9]*' -exec cp -Pft "$image/lib" {} +
    find "$from" -path '*/bin/busybox' -exec cp {} "$image/bin" \;
    ln -s busybox "$image/bin/sh"
    cp -r "$from/usr/share/papi" "$image/usr/share"
    cp "$ROOT/tests/emulated/init" "$image"
    cp "$GUEST_BUILD/papitree" "$@" "$image/opt/papitree"
    [[ ! -d $GUEST_BUILD/libexec ]] || cp -rL "$GUEST_BUILD/libexec" "$image/opt/papitree"
    (cd "$image" && chmod -R a+rX . && find . | cpio --quiet -o -H newc -R 0:0)
}

# Prints the guest's next answer. Anything else on its console is the kernel's last words.
guest_answer() {
    local line
    # Reading through sed is much faster than bash's byte at a time, and only one answer is due.
    line=$(timeout 240 sed -n '/@guest /{s/.*@guest //p;q};w /dev/stderr' <&"$GUEST_OUT")
    [[ -n $line ]] || { echo "the guest does not answer" >&2 && return 1; }
    echo "${line%$'\r'}"
}

# guest_boot CPUS [TARGET]...: make targets, named from the build folder, go on the guest's PATH
guest_boot() {
    local cpus=$1 home=$BATS_FILE_TMPDIR/guest
    shift
    guest_prepare
    [[ -z ${GUEST_UNAVAILABLE:-} ]] || return 0
    guest_make all "${@/#/$GUEST_BUILD/}"
    mkdir "$home"
    guest_pack "$home/image" "${@/#/$GUEST_BUILD/}" >"$home/initrd"
    mkfifo "$home/in" "$home/out"
    # PAPI knows the Cortex-A57, and QEMU counts instructions only with -icount.
    qemu-system-aarch64 -M virt -accel tcg,thread=single -cpu cortex-a57 -smp "$cpus" -m 1024 \
        -icount shift=1,sleep=off -nodefaults -display none -serial stdio -nic none -no-reboot \
        -kernel "$GUEST_SYSROOT"/boot/vmlinuz-* -initrd "$home/initrd" \
        -append 'console=ttyAMA0 loglevel=1 panic=-1 cryptomgr.notests' \
        <"$home/in" >"$home/out" 2>&1 3>&- &
    export GUEST_PID=$!
    exec {GUEST_IN}>"$home/in" {GUEST_OUT}<"$home/out"
    export GUEST_IN GUEST_OUT
    equal "$(guest_answer)" ready
}

teardown_file() {
    [[ -z ${GUEST_PID:-} ]] || kill "$GUEST_PID"
}

# Every test starts from the upstream kernel's default, not Debian's.
setup() {
    [[ -z ${GUEST_UNAVAILABLE:-} ]] || skip "$GUEST_UNAVAILABLE"
    cd "$BATS_TEST_TMPDIR" || return
    guest sysctl -qw kernel.perf_event_paranoid=2
}

# guest COMMAND [ARG]...: runs it as root in an empty folder, whose files are then copied to this
# one. Its output and status are passed on.
guest() {
    local answer
    answer=$(mktemp -d "$BATS_FILE_TMPDIR/answer.XXXXXX")
    base64 -w0 <<<"exec ${*@Q}" >&"$GUEST_IN"
    echo >&"$GUEST_IN"
    guest_answer | base64 -d | tar -xzmC "$answer" || return
    cp -r "$answer/files/." .
    cat "$answer/stdout"
    cat "$answer/stderr" >&2
    return "$(<"$answer/status")"
}

# The same, without privilege.
guest_user() {
    guest su -p user -c "exec ${*@Q}"
}
