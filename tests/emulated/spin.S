/* 200,000,004 instructions. */
#include "tests/emulated/steps.inc"

_start:
    spin 100000000
    exit
