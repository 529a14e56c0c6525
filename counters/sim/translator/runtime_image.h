/* The runtime's code, which the build embeds in papitree. */
#pragma once

#include <stddef.h>

#include "counters/sim/translator/protocol.h"

/* The code starts with its entries. */
const struct runtime_entries *runtime_image(void);
size_t runtime_image_size(void);
