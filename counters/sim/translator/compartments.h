/* A compartment is all that the programs with one set of credentials share: the runtime's code, a
 * code cache, an exchange and a service thread, which has no more access than they do. So a program
 * can't read or alter what one of another user, namespace or root runs. A process that changes user
 * without an exec stays in the compartment that it has mapped. */
#pragma once

#include "base/credentials.h"
#include "counters/sim/translator/service/service.h"

struct compartment {
    struct credentials credentials;
    struct shared_file runtime;
    struct code_cache cache;
    struct exchange_file exchange;
    struct service *service;
    size_t task_count;
    struct compartment *prev, *next;
};

struct compartments {
    const struct run_settings *settings;
    bool idle;
    struct compartment *own;  /* for papitree's credentials */
    struct compartment *list; /* all of them; the one that a task left last comes first */
};

/* Makes papitree's own compartment. The settings outlive the set. */
bool compartments_create(struct compartments *set, const struct run_settings *settings,
                         const struct credentials *ours, struct error *error);
void compartments_destroy(struct compartments *set);

/* Tells every task whether the model may stop playing. */
void compartments_set_idle(struct compartments *set, bool idle);

/* Finds or makes the compartment for a new program. NULL on failure. */
struct compartment *compartments_for(struct compartments *set,
                                     const struct credentials *credentials, struct error *error);

/* The one whose code cache a task has mapped, or NULL. */
struct compartment *compartments_mapped_by(const struct compartments *set, pid_t tid);

/* A compartment is kept while it has tasks, and for a while after, for its translations. */
void compartments_add_task(struct compartment *compartment);
void compartments_remove_task(struct compartments *set, struct compartment *compartment);
