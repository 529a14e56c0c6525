/* A memfd that papitree maps for writing, and that simulated processes open through /proc. It has
 * no name, so it goes with its last user, however papitree ends. */
#pragma once

#include <stddef.h>

#include "base/error.h"

struct shared_file {
    int fd;
    void *memory; /* aligned to a huge page */
    size_t size;
};

enum sharing { OTHERS_READ, OTHERS_WRITE };

/* `size`, or less if RLIMIT_FSIZE says so; but always whole huge pages. */
size_t shared_file_fit(size_t size);

bool shared_file_create(struct shared_file *file, const char *name, size_t size,
                        enum sharing sharing, struct error *error);

/* Does nothing if the file was never made. */
void shared_file_destroy(struct shared_file *file);
