/* Has moved. */
#pragma once

#include "counters/sim/channel/shared_file.h"
