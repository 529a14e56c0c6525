/* Moves outwards through a stack with libunwind, a frame at a time. */
#pragma once

#include <libunwind.h>

#include "counters/sample.h"
#include "tracer/stacks/names/code.h"

/* The call frame information (CFI) of .eh_frame that has been decoded so far, by place. libunwind's
 * own cache is small, calls sigprocmask twice for each frame, and goes by addresses, which differ
 * in every process. */
struct cfi_cache;

struct cfi_cache *cfi_cache_create(void);
void cfi_cache_destroy(struct cfi_cache *cache);

struct cursor {
    uint64_t ip; /* of the present frame */

    struct cfi_cache *cache;
    struct sample start;   /* the registers that libunwind began with, and any copied stack */
    pid_t tid;             /* of the stopped task whose stack is read instead, or 0 */
    struct object *object; /* whose tables are being read */
    unsigned reads;
    unw_cursor_t frame;
};

/* What a step has led to. */
enum step {
    STEP_CALLER,      /* `ip` is a return address */
    STEP_INTERRUPTED, /* `ip` is the very instruction that a signal or a sample fell on */
    STEP_OUTERMOST,
    STEP_NO_CFI,
    STEP_FAILED,
};

bool cursor_open_sample(struct cursor *cursor, struct cfi_cache *cache,
                        const struct sample *sample);
bool cursor_open_stopped(struct cursor *cursor, struct cfi_cache *cache, pid_t tid);

/* Steps to the caller by the object's CFI. `address` is the place's, in the object's own tables. */
enum step cursor_step(struct cursor *cursor, struct object *object, uint32_t place,
                      uint64_t address);

/* Steps to the caller of a function that has pushed so many bytes. On arm64 only 0 is of use. */
enum step cursor_step_over(struct cursor *cursor, uint64_t frame_bytes);

/* On arm64, the link register unless the present frame record holds it too; otherwise 0. */
uint64_t cursor_unsaved_return(struct cursor *cursor);

/* On x86-64, steps to the caller of a function that began by pushing rbp and pointing it there. */
enum step cursor_step_by_frame_pointer(struct cursor *cursor);

/* A chain of frame pointers, from the present frame outwards. */
struct frame_chain {
    uint64_t fp, floor;
};

struct frame_chain cursor_chain(struct cursor *cursor);
bool cursor_chain_next(struct cursor *cursor, struct frame_chain *chain, uint64_t *return_address);
