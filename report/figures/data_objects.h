/* What --data found, in words. Texts are not escaped, and are the caller's to free. */
#pragma once

#include "report/figures/data_list.h"

/* "45.8 MiB in 2.0M heap blocks from add_edge (graph.c:31), 25% of each line used". It has
 * as many callers as tell the object from the list's others. */
char *data_in_words(const struct data_list *list, const struct data_object *object);

/* "2.0M blocks from add_edge (graph.c:31)", or "the global table" */
char *data_name(const struct data_list *list, const struct data_object *object);

/* "visit (graph.c:88) 91%, add_edge (graph.c:33) 9%"; NULL if its lines were not recorded. */
char *data_uses(const struct data_object *object);

/* "pointer chasing"; NULL if unclear. */
const char *data_cause_name(enum cause_kind kind);

/* "pointer chasing: 97% of this cost is misses that wait for the one before"; NULL if unclear. */
char *data_cause(const struct data_object *object);

/* Why a run has no data objects, as a sentence that names the way out; NULL if it has some. */
const char *data_absence(const struct run *run);
