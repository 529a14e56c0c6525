/* What an output's name stands for, and how it is written. */
#pragma once

#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"

enum write_method {
    WRITE_REPLACE,   /* write a new file beside it, then rename */
    WRITE_OVERWRITE, /* a regular file that may be written but not replaced */
    WRITE_APPEND,    /* a pipe, a device, or a descriptor named through /proc */
    WRITE_STANDARD,  /* stdout or stderr */
};

struct destination {
    char *name;          /* as the user knows it */
    char *path, *folder; /* with symbolic links followed; the folder ends with a slash */
    char *full_folder;   /* absolute, or NULL */
    enum write_method method;
    FILE *standard; /* stdout or stderr, if it is one of those; else NULL */
    bool exists;
    struct stat identity; /* of the file, or of its folder if it doesn't exist */
};

/* Checks that `name` ("-" is stdout) can be written, without changing or opening it. */
struct destination *destination_create(const char *name, struct error *error);
void destination_destroy(struct destination *destination);

/* Whether writing to both would lose or garble one. */
bool destination_collides(const struct destination *a, const struct destination *b);
/* Whether it is a regular file, and so holds only what was written last. */
bool destination_is_file(const struct destination *destination);

/* Sets "cannot write NAME: REASON", and returns false. */
bool destination_error(const struct destination *destination, int code, const char *reason,
                       struct error *error);

/* A new file that takes another's name only once it is complete, with rename(2). */
struct new_file {
    int fd;
    char *temporary; /* its name until it is renamed; NULL for an O_TMPFILE, which has none */
};

/* The system calls that write a destination. Any of them may block for as long as a reader or a
 * disk likes. The functions that return an int give 0 or an errno value. */
struct file_writer {
    const struct destination *destination;
    int fd;               /* -1 until the first write */
    struct new_file file; /* with WRITE_REPLACE, the owner of `fd` */
    char *folder, *path;  /* where that file goes; NULL once it is published */
};

struct file_writer writer_for(const struct destination *destination);

/* Discards a new file that was never published. */
void writer_close(struct file_writer *writer);

/* Writes it all. The first call opens the destination, which for a FIFO waits for a reader. */
int writer_write(struct file_writer *writer, const char *bytes, size_t size);

/* Gives a new file its name. More may be written afterwards. */
int writer_publish(struct file_writer *writer);

/* Makes a file in a folder, whose name ends with a slash, and removes it again. */
int writer_try_new_file(const char *folder);
