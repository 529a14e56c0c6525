/* The part of the runtime's state that slot.h looks after. */
#pragma once

#include "counters/sim/channel/task/sender.h"
#include "counters/sim/translator/protocol.h"

struct thread_slot {
    struct slot *shared; /* NULL until the task has taken its slot */
    struct sender sender;
};
