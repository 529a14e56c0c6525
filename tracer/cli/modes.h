#pragma once

#include "tracer/cli/options.h"
