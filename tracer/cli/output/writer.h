/* The system calls that write a destination. Any of them may block for as long as a reader or a
 * disk likes. The functions that return an int give 0 or an errno value. */
#pragma once

#include "tracer/cli/output/destination.h"
#include "tracer/cli/output/replacement.h"

struct writer {
    const struct destination *destination;
    int fd;                  /* -1 until the first write */
    struct replacement file; /* with WRITE_REPLACE, the owner of `fd` */
    char *folder, *path;     /* where that file goes; NULL once it is published */
};

struct writer writer_for(const struct destination *destination);

/* Discards a new file that was never published. */
void writer_close(struct writer *writer);

/* Writes it all. The first call opens the destination, which for a FIFO waits for a reader. */
int writer_write(struct writer *writer, const char *bytes, size_t size);

/* Gives a new file its name. More may be written afterwards. */
int writer_publish(struct writer *writer);
