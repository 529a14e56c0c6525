/* The thread that answers the tasks' requests. It never uses ptrace, and touches nothing of the
 * tracer's, so a translation holds up no stop. */
#pragma once

#include "counters/sim/translator/exchange.h"
#include "counters/sim/translator/service/code_cache.h"

struct service;

/* The cache is the service's until it has stopped. */
struct service *service_start(struct code_cache *cache, struct exchange_file *exchange,
                              struct error *error);

/* Called once a task's slot has been taken back, at its end or its exec. If it is a thread group's
 * leader, papitree unmaps the files that only this process needed. */
void service_task_ended(struct service *service, pid_t tid);

/* Every process that is still simulated then goes on natively. */
void service_stop(struct service *service);
