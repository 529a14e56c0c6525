#!/usr/bin/env bats
# What --data says the cost falls on, and why.
load helpers
load stacks

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need_translator
}

# data COMMAND...
data() {
    "$PAPITREE" --data --sim-cache L1=32K:8,L2=1M:16,LLC=16M:16 -o report --json run.json -- "$@"
}

# object NAME FILTER: of the last process's heaviest object of that name, or allocated under it
object() {
    field "first(.processes[-1].data[] | select(any(.name, .allocation[]?.function; . == \"$1\"))) | $2"
}

@test "each kind of memory has its name, size, blocks, share and use of lines, and stays where it is" {
    local name
    truncate -s 256K mapped
    data "$WORKLOADS/data_kinds" mapped >placed
    "$WORKLOADS/data_kinds" mapped | diff - placed

    equal "$(object by_malloc '[.kind, .bytes, .blocks, .allocation[0].line]')" \
        "[\"heap\",262144,64,$(line_of data_kinds by_malloc)]"
    for name in by_{calloc,realloc,memalign,mmap}; do
        equal "$(object "$name" '[.kind, .bytes, .blocks, .allocation[:2][].function]')" \
            "[\"heap\",262144,1,\"$name\",\"main\"]"
    done
    for name in {zeroed,constant}_global; do
        equal "$(object "$name" '[.kind, .bytes]')" '["global",262144]'
    done
    equal "$(object "$(realpath mapped)" '[.kind, .bytes]')" '["file",262144]'
    between 200000 "$(field '.processes[0].data[] | select(.kind == "stack").bytes')" 300000

    # Nine objects of equal cost, so 11% each, give or take 2 or 3.
    # shellcheck disable=SC2016
    holds '.processes[0].data | (map(.weight) | add) as $all | .[:9] | all(.weight / $all | 0.03 < . and . < 0.22)'
    holds '.processes[0].data[:9] | all(.line_use | 0.22 < . and . < 0.3)'
    holds '.processes[0] | (.data | map(.weight) | add) == (.profile.stacks | map(.weight) | add)'
}

@test "new, a container's storage and a loaded library's zeroed variable go by the user's names" {
    need_program c++
    cc -shared -fPIC -o table.so -xc - <<<'char library_table[1 << 20];'
    c++ -O2 -g -o program -xc++ - -ldl <<'EOF'
#include <dlfcn.h>
#include <vector>
namespace shop { char shelf[1 << 20]; }
void sweep(void *bytes) { for (long i = 0; i < 100 << 20; i += 64) ((volatile char *)bytes)[i % (1 << 20)]; }
__attribute__((noinline)) void by_new() { sweep(new char[1 << 20]); }
__attribute__((noinline)) void by_vector() { sweep(std::vector<char>(1 << 20).data()); }
int main() {
    by_new(), by_vector(), sweep(shop::shelf);
    sweep(dlsym(dlopen("./table.so", RTLD_NOW), "library_table"));
}
EOF
    data ./program
    equal "$(object 'by_new()' '[.bytes, .allocation[0].function]')" '[1048576,"by_new()"]'
    equal "$(object 'by_vector()' .bytes)" 1048576
    contains "$(<report)" 'from by_vector'
    equal "$(object shop::shelf '[.kind, .bytes]')" '["global",1048576]'
    equal "$(object library_table '[.kind, .bytes]')" '["global",1048576]'
}

# The cause of each job's data, in the order of fixes.c.
causes() {
    local maker
    for maker in make_{list,matrix,records,rows,table,counters}; do
        object "$maker" .cause.kind | grep -vx null || echo none
    done | xargs
}

@test "each of the usual faults gets its cause" {
    data "$WORKLOADS/fixes" all before
    equal "$(causes)" 'pointer-chasing wide-stride sparse-lines set-conflicts scattered false-sharing'
    equal "$(object make_matrix .cause.stride_bytes)" $((3072 * 8))
    equal "$(object make_counters '.cause.writers | map(.function)')" '["bump","bump"]'
    near "$(object make_list .line_use)" '(16 / 64)' 10
    near "$(object make_records .line_use)" '(8 / 64)' 10
}

# The cured list still uses 16 bytes of each line. The prefetched table uses 8, and has far more
# pages than a TLB.
@test "no cured fault gets a cause that it doesn't have" {
    data "$WORKLOADS/fixes" all after
    matches "$(causes)" '^(none|sparse-lines) none none none (none|sparse-lines|tlb-misses) none$'
    near "$(object make_records .line_use)" 1 10
}

@test "a few lines on each of many pages get the cause of TLB misses" {
    need_program cc
    cc -O2 -g -o program -xc - <<'EOF'
enum { PAGES = 8192 };
volatile char pages[PAGES][4096];
int main(void) {
    for (unsigned long i = 0, random = 1; i < 3000000; i++) {
        unsigned long page = (random *= 6364136223846793005) >> 51;
        pages[page][page / 16 % 64 * 64];
    }
}
EOF
    data ./program
    equal "$(object pages .cause.kind)" tlb-misses
}

# allocated_by FUNCTION: the bytes of all objects that have a frame with that in its name
allocated_by() {
    field "[.processes[0].data[] | select(any(.allocation[]?; .function | contains(\"$1\"))).bytes] | add"
}

@test "an unoptimized container's blocks are told apart by the user's functions, however deep it allocates" {
    need_program c++
    c++ -g -o program -xc++ - <<'EOF'
#include <map>
using table = std::map<long, long>;
void fill_prices(table &t) { for (long i = 0; i < 3000; i++) t[i] = i; }
void fill_stock(table &t) { for (long i = 0; i < 5000; i++) t[i] = i; }
int main() {
    table prices, stock;
    fill_prices(prices), fill_stock(stock);
    for (long i = 0; i < 20000; i++) prices[i * 7919 % 3000] += stock[i * 7919 % 5000];
}
EOF
    data ./program
    # A node has a colour, three pointers and two longs.
    equal "$(allocated_by fill_prices) $(allocated_by fill_stock)" "$((3000 * 48)) $((5000 * 48))"
    contains "$(<report)" 'from fill_stock'
}

@test "a Rust HashMap's table is named by the function that filled it" {
    need_program rustc
    rustc -O -g -o program - <<'EOF'
use std::collections::HashMap;
#[inline(never)] fn build_index() -> HashMap<u64, u64> { (0..30000).map(|i| (i, i)).collect() }
fn main() {
    let index = build_index();
    std::hint::black_box((0..60000).map(|i| index[&(i * 7919 % 30000)]).sum::<u64>());
}
EOF
    data ./program
    matches "$(<report)" 'blocks? from [a-z_:]*build_index'
}

@test "blocks from an allocator's own functions are told apart" {
    need_program cc
    local use built=
    for use in 'mi_zalloc(64) mimalloc' 'mi_malloc_aligned(64,8) mimalloc' 'mallocx(64,0) jemalloc'; do
        cc -O1 -g "-DGET=${use% *}" -o program -xc - "-l:lib${use#* }.so.2" 2>/dev/null <<'EOF' || continue
void *mi_zalloc(long), *mi_malloc_aligned(long, long), *mallocx(long, int);
volatile long *blocks[40000];
int main(void) {
    for (int i = 0; i < 40000; i++) blocks[i] = GET;
    for (unsigned i = 0; i < 300000; i++) *blocks[i * 2654435761u % 40000];
}
EOF
        built=yes
        data ./program
        equal "$use $(field '.processes[0].data[0] | [.allocation[0].function, .blocks]')" "$use [\"main\",40000]"
    done
    [[ $built ]] || skip "neither mimalloc nor jemalloc is installed"
}

@test "moved data keeps its name, each line has the data that it touches, and a stack has its own size" {
    need_program cc
    truncate -s 1M mapped
    cat >program.c <<'EOF'
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
enum { SIZE = 1 << 20 };
#define MAP(at, flags, fd) mmap(at, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | (flags), fd, 0)
#define MOVE(from) mremap(from, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, MAP(0, MAP_ANONYMOUS, -1))
#define SWEEP(bytes) for (long i = 0; i < 20 * SIZE; i += 64) ((volatile char *)bytes)[i % SIZE]
_Alignas(4096) char remapped[SIZE];
__attribute__((noinline)) void *make_block(void) { return MAP(0, MAP_ANONYMOUS, -1); }
void *reader(void *of_main) { char own[SIZE]; SWEEP(own); SWEEP(of_main); return 0; }
int main(void) {
    char local[SIZE], *block = MOVE(make_block()), *file = MOVE(MAP(0, 0, open("mapped", O_RDONLY)));
    MAP(remapped, MAP_ANONYMOUS | MAP_FIXED, -1);
    SWEEP(block);
    SWEEP(file);
    SWEEP(remapped);
    pthread_t thread;
    pthread_create(&thread, 0, reader, local);
    return pthread_join(thread, 0);
}
EOF
    cc -O1 -g -pthread -o program program.c
    data ./program
    equal "$(object make_block '[.bytes, .uses[].frame.line]')" '[1048576,15]'
    equal "$(object "$(realpath mapped)" '[.bytes, .uses[].frame.line]')" '[1048576,16]'
    equal "$(object remapped '[.bytes, .uses[].frame.line]')" '[1048576,17]'
    near "$(field '.processes[0].data[] | select(.kind == "stack").bytes')" $((2 << 20)) 15
}

@test "the map of blocks takes no memory in proportion to their size" {
    need_program cc
    cc -O1 -o program -xc - <<'EOF'
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
int main(void) {
    for (int i = 0; i < 500; i++)
        if (mmap(0, (10L << 30) + 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) return 1;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}
EOF
    ./program || skip "this user may not reserve 5 TiB of addresses"
    between 0 "$(data ./program)" 65536
}
