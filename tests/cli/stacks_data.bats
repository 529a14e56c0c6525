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
        object "$maker" '.cause.kind // "none"'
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
