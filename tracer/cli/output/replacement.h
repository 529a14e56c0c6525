/* A new file that takes another's name only once it is complete, with rename(2). The functions
 * that return an int give 0 or an errno value. Each `folder` ends with a slash. */
#pragma once

struct replacement {
    int fd;
    char *temporary; /* its name until it is renamed; NULL for an O_TMPFILE, which has none */
};

int replacement_open(struct replacement *file, const char *folder);

/* Renames it to `path`, which is in `folder`. It stays open. */
int replacement_publish(struct replacement *file, const char *folder, const char *path);

/* Closes it, and removes it unless it was published. */
void replacement_close(struct replacement *file);
