/* The engine that runs a program's own x86-64 instructions, in its own process, with a few more
 * between them that write down each access. docs/translator.md is the tour. */
#pragma once

#include "counters/sim/engine.h"

engine_open translator_engine_open;
