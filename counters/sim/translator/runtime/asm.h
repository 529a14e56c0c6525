/* For the runtime's assembly. */
#pragma once

#include "counters/sim/translator/layout.h"

// clang-format off
#define SAVED_RAX THREAD_REGISTER(0)
#define SAVED_RCX THREAD_REGISTER(1)
#define SAVED_RDX THREAD_REGISTER(2)
#define SAVED_RSP THREAD_REGISTER(4)
#define SAVED_RSI THREAD_REGISTER(6)
#define SAVED_RDI THREAD_REGISTER(7)
#define SAVED_R8 THREAD_REGISTER(8)
#define SAVED_R9 THREAD_REGISTER(9)
#define SAVED_R10 THREAD_REGISTER(10)

#define GLOBAL(name) .globl name; .hidden name; name:
// clang-format on
