# papitree, cloned, built and installed as a user would, and run with the checkout gone.
load ../cli/helpers

setup_file() {
    # Bats's own folders are closed to other users.
    SITE=$(mktemp -d /tmp/papitree-install.XXXXXX)
    export SITE PREFIX="$SITE/my prefix"
    chmod 755 "$SITE"
    cd "$SITE" || return

    # A repository of the files as they are now, committed or not.
    export GIT_CONFIG_GLOBAL=/dev/null GIT_DIR=$SITE/origin.git
    git init -q --bare
    git -C "$ROOT" --work-tree=. add -A
    git -C "$ROOT" --work-tree=. -c user.name=test -c user.email=test@localhost commit -qm test
    unset GIT_DIR
    git clone -q "file://$SITE/origin.git" checkout

    local PATH=$PATH_FOR_BUILDS
    make -s -j"$(nproc)" -C checkout install BUILD=build CFLAGS=-O0 PREFIX="$PREFIX"
    make -s -C checkout install BUILD=build CFLAGS=-O0 DESTDIR="$SITE/staged" PREFIX=/opt/papitree
    if command -v dpkg-deb >/dev/null; then
        CFLAGS=-O0 checkout/scripts/package packages
        dpkg-deb -x packages/*.deb deb
    fi
    rm -rf checkout origin.git
}

teardown_file() {
    rm -rf "$SITE"
}

unprivileged() {
    if ((EUID == 0)); then
        setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
    else
        "$@"
    fi
}

# runs_main_job PREFIX
runs_main_job() {
    need_sim
    cd "$(mktemp -d "$SITE/job.XXXXXX")" || return
    chmod 777 .
    cp "$ROOT/tests/workloads/zlib-examples.mk" Makefile
    run -0 unprivileged env -i PATH="$1/bin:/usr/bin:/bin" \
        papitree --json run.json -- make -s -j4 zpipe.o fitblk.o
    grep -qE '[0-9]%.* cc1 .*zpipe\.c' <<<"$output"
    equal "$(field '.processes | length')" 7
    holds 'all(.processes[].own; 0 < .["l1d-misses"] and .["l1d-misses"] < .["l1d-accesses"])'
    # Where the hardware counts, the job above has not needed the simulator.
    unprivileged "$1/bin/papitree" -q --source=sim --json run.json true
    holds '.totals["l1d-misses"] > 0'
}

@test "installed from a clone, papitree gives an unprivileged user cache hit rates" {
    runs_main_job "$PREFIX"
}

@test "installed from the .deb, papitree gives an unprivileged user cache hit rates" {
    need_program dpkg-deb
    runs_main_job "$SITE/deb/usr"
}

@test "the translator needs no file but the program" {
    need_translator
    cp "$PREFIX/bin/papitree" .
    ./papitree -q --source=sim --json run.json true
    holds '.sim_engine == "translator" and .totals["l1d-misses"] > 0'
}

@test "the .deb depends on the package of every library that it loads" {
    need_program dpkg-deb
    local library package depends
    depends=$(dpkg-deb -f "$SITE"/packages/*.deb Depends)
    contains "$depends" libpapi
    ! has_translator || contains "$depends" libzydis
    lacks "$depends" valgrind
    for library in $(objdump -p "$SITE/deb/usr/bin/papitree" "$BUILD/on-demand.so" | awk '/NEEDED/ { print $2 }'); do
        package=$(dpkg -S "*/$(cc -dumpmachine)/$library" | cut -d: -f1 | head -n 1)
        contains ", $depends" ", $package"
    done
    equal "$(dpkg-deb -c "$SITE"/packages/*.deb | awk '$2 != "root/root" || $1 ~ /^[-d].{7}w/')" ""
}

@test "the tarball has one top folder, with the sources and nothing built" {
    need_program dpkg-deb
    local version files
    version=$("$PREFIX/bin/papitree" --version | awk 'NR == 1 { print $2 }')
    files=$(tar -tzf "$SITE/packages/papitree-$version.tar.gz")
    equal "$(cut -d/ -f1 <<<"$files" | sort -u)" "papitree-$version"
    contains "$files" "papitree-$version/LICENSE"
    lacks "$files" /build/
    lacks "$files" /.git/
}

@test "a program links with the installed library, shared or static, through pkg-config" {
    export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
    cp "$ROOT/examples/system-ipc.c" user.c
    eval "cc -o shared user.c $(pkg-config --cflags --libs papitree)"
    contains "$(LD_LIBRARY_PATH=$PREFIX/lib ldd shared)" "$PREFIX/lib/libpapitree.so.0"
    eval "cc -static -o static user.c $(pkg-config --static --cflags --libs papitree)"
    contains "$(nm static)" " T papitree_"
}

@test "the installed region header is enough to mark a region" {
    printf '%s\n' '#include <papitree_region.h>' \
        'int main(void) { papitree_region_begin("solve"); papitree_region_end("solve"); }' >user.c
    cc -Wall -Werror -I"$PREFIX/include" -o user user.c
    "$PREFIX/bin/papitree" -q --source=none --json run.json ./user
    equal "$(field '.processes[0].regions | map([.name, .calls])')" '[["solve",1]]'
}

@test "the man page and the completions are where man and the shells look" {
    cmp "$PREFIX/share/bash-completion/completions/papitree" "$BUILD/completion.bash"
    cmp "$PREFIX/share/zsh/site-functions/_papitree" "$BUILD/completion.zsh"
    need_program man
    equal "$(PATH=$PREFIX/bin:$PATH man -M "$PREFIX/share/man" -w papitree)" "$PREFIX/share/man/man1/papitree.1"
}

@test "DESTDIR moves the files and appears in none, and uninstall removes just those" {
    cp -a "$SITE/staged" .
    diff <(cd staged/opt/papitree && find . | sort) <(cd "$PREFIX" && find . | sort)
    run -1 grep -rl "$SITE/staged" staged
    touch staged/opt/papitree/bin/other
    make -sC "$ROOT" uninstall DESTDIR="$PWD/staged" PREFIX=/opt/papitree
    equal "$(find staged ! -type d)" staged/opt/papitree/bin/other
}
