/* The data objects of one or more processes, and the source lines that touch them. */
#pragma once

#include "report/figures/profile.h"

struct data_list {
    struct data_object *items; /* the heaviest first */
    size_t count;
    double weight; /* the events that shares are of */
};

/* Borrows the process's objects. */
struct data_list data_list_of(const struct process *process);

/* Objects of the same kind, name and allocation become one, with their sizes and events summed. */
struct data_list data_list_merge(struct process_set processes);
/* Only for a merged list. */
void data_list_destroy(struct data_list *list);

/* From 0 to 1. */
double data_list_share(const struct data_list *list, const struct data_object *object);

struct data_link {
    const struct data_object *object; /* one of the list's items */
    double share;                     /* of the line's events */
    enum cause_kind cause;            /* on this line */
};

enum { DATA_LINKS = 3 };

/* The objects that have a tenth or more of a source line's events, the heaviest first. */
size_t data_list_links(const struct data_list *list, const char *file, int line,
                       struct data_link links[DATA_LINKS]);
