/* `self-check LINES LOADS CPU` links LINES cache lines into a ring of pointers, and forks a child
 * that follows it for LOADS loads. LINES is a power of two. Both run on CPU, unless it is -1. */
#pragma once

enum { SELF_CHECK_LINE = 64 };
