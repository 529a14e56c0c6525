#include "report/figures/profile.h"

#include <string.h>

#include "base/memory.h"
#include "report/runs/distinct_args.h"

struct process_set process_set_of_run(const struct run *run) {
    return (struct process_set){(const struct process *const *)run->processes, run->process_count};
}

uint64_t profile_samples(const struct profile *profile) {
    uint64_t samples = 0;
    for (size_t i = 0; i < profile->stack_count; i++) samples += profile->stacks[i].samples;
    return samples;
}

uint64_t profile_weight(const struct profile *profile) {
    uint64_t weight = 0;
    for (size_t i = 0; i < profile->stack_count; i++) weight += profile->stacks[i].weight;
    return weight;
}

struct profile_totals profile_totals_of(struct process_set processes) {
    struct profile_totals totals = {0};
    for (size_t i = 0; i < processes.count; i++) {
        const struct profile *profile = processes.items[i]->profile;
        if (!profile) continue;
        totals.samples += profile_samples(profile);
        totals.weight += profile_weight(profile);
        totals.lost_samples += profile->lost_samples;
    }
    return totals;
}

struct profile_totals profile_totals(const struct run *run) {
    return profile_totals_of(process_set_of_run(run));
}

static bool starts_with_any(const char *text, const char *const *starts) {
    while (*starts && strncmp(text, *starts, strlen(*starts)) != 0) starts++;
    return *starts;
}

static bool is_system_library(const char *object) {
    static const char *const folders[] = {"/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/", NULL};
    static const char *const runtimes[] = {"libc.so", "libstdc++.so", "libc++.so", "ld-musl-",
                                           NULL};
    const char *name = distinct_args_base_name(object);
    return starts_with_any(name, runtimes) ||
           (starts_with_any(object, folders) && strstr(name, ".so"));
}

static bool is_library_file(const char *file) {
    static const char *const folders[] = {
        "/usr/include/",   "/usr/lib/",     "/usr/bin/../", "/usr/share/go", "/usr/local/go/",
        "/usr/src/rustc-", "/build/rustc-", "/rustc/",      "/rust/deps/",   NULL};
    /* Toolchains and package caches, which may be installed anywhere. */
    static const char *const parts[] = {
        "/include/c++/", "/lib/gcc/",         "/lib/clang/",        "cargo/registry/",
        "/lib/rustlib/", "library/core/src/", "library/alloc/src/", "library/std/src/",
        "/hashbrown",    "/go/pkg/mod/"};
    for (size_t i = 0; i < LENGTH(parts); i++)
        if (strstr(file, parts[i])) return true;
    return starts_with_any(file, folders);
}

bool profile_is_library_source(const struct frame *frame) {
    static const char *const namespaces[] = {"std::",  "__gnu_cxx::", "operator new", "__libc_",
                                             "core::", "alloc::",     "hashbrown::",  "__rust_",
                                             "__rdl_", NULL};
    if (frame->object && is_system_library(frame->object)) return true;
    if (frame->file) return is_library_file(frame->file);
    /* Rust writes a trait's method as <Type as Trait>::method. */
    return starts_with_any(frame->function + (frame->function[0] == '<'), namespaces);
}

char *profile_place(const struct frame *frame) {
    if (frame->file) return xasprintf("%s:%d", distinct_args_base_name(frame->file), frame->line);
    const char *object = distinct_args_base_name(frame->object ? frame->object : "");
    size_t length = strlen(object);
    bool named = strncmp(frame->function, object, length) == 0 && frame->function[length] == '+';
    return length && !named ? xstrdup(object) : NULL;
}
