/* The core sets up a record for every possible thread at each start and each fork, which is slow
 * even for its usual 500. Here it knows of few, and is told of more as they are needed. */
#include "counters/sim/valgrind/tool/transparency/transparency.h"

#include "counters/sim/valgrind/protocol.h"

/* Record 0 is never used, and so stays a pattern for new ones. */
enum { FIRST_RECORDS = 3, ALL_RECORDS = SIM_MAX_THREADS + 1 };

/* The core's ThreadState is private. This file relies only on its first field, the thread's number.
 */
ThreadId *VG_(get_ThreadState)(ThreadId tid);

static UInt records = FIRST_RECORDS;

WRAP(void, vgPlain_init_Threads, (void)) {
    VG_N_THREADS = ALL_RECORDS;
    REAL(vgPlain_init_Threads)();
    VG_N_THREADS = records;
}

/* The core allocates its table of system calls in progress at the first one, by VG_N_THREADS. */
void threads_before_call(void) {
    static bool sized;
    if (!sized) VG_N_THREADS = ALL_RECORDS;
    sized = true;
}

void threads_after_call(void) {
    VG_N_THREADS = records;
}

bool threads_make_room(void) {
    for (ThreadId tid = records - 1; tid > 0; tid--)
        if (!VG_(is_valid_tid)(tid)) return true;
    if (records == ALL_RECORDS) return false;
    char *pattern = (char *)VG_(get_ThreadState)(0);
    size_t size = (char *)VG_(get_ThreadState)(1) - pattern;
    ThreadId *record = VG_(memcpy)(pattern + records * size, pattern, size);
    *record = records;
    VG_N_THREADS = ++records;
    return true;
}
