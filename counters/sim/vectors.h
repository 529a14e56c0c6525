/* Has moved. */
#pragma once

#include "counters/sim/geometry.h"
