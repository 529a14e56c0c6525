/* Saved runs, back into records. What is loaded keeps every invariant that report/runs/run.h
 * states. */
#pragma once

#include "base/error.h"
#include "report/runs/run.h"

/* Reads a file, a pipe, or standard input for "-". NULL on failure; the error names the file. */
struct run *load_file(const char *path, struct error *error);

/* The same from memory. */
struct run *load_text(const char *text, size_t size, struct error *error);
