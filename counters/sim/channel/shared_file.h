/* A sealed memfd of papitree's, which simulated processes open through /proc. It has no
 * path of its own, so it goes with its last user, however papitree ends. */
#pragma once

#include <stddef.h>

#include "base/error.h"

enum { SHARED_FILE_ALIGNMENT = 2 << 20 }; /* a huge page */

struct shared_file {
    int fd;
    void *memory; /* aligned; NULL for ONLY_OTHERS_WRITE */
    size_t size;
};

enum sharing {
    OTHERS_READ, /* needs F_SEAL_FUTURE_WRITE, of Linux 5.1 */
    OTHERS_WRITE,
    ONLY_OTHERS_WRITE, /* papitree does not map it */
};

/* `size`, or less if RLIMIT_FSIZE says so; rounded down to the alignment. */
size_t shared_file_fit(size_t size);

bool shared_file_create(struct shared_file *file, const char *name, size_t size,
                        enum sharing sharing, struct error *error);

/* Does nothing if the file is all zeroes, or could not be created. */
void shared_file_destroy(struct shared_file *file);
