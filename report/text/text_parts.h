/* The sections of the text report, in their order. */
#pragma once

#include "report/quantity.h"
#include "report/text/page.h"

/* In a pipe or a file, commands are shortened to this. */
enum { TEXT_COMMAND_WIDTH = 56 };

/* A line of `before`, the command and its facts. */
void text_title(const struct page *page, const char *before);
/* "exit 0, 1.46 s, 34 processes" */
void text_facts(FILE *out, const struct sheet *sheet);
/* "Counted by PAPI, user mode" */
void text_method(const struct page *page);
void text_processes(struct page *page);
void text_cpus(struct page *page);
void text_spread(const struct page *page);
void text_notes(struct page *page);

/* " (4120)", to follow a process's name. A branch has no pid. */
struct quantity text_pid(const struct process *process);

/* The columns that a command may have on a line of which `taken` are used. */
size_t text_room(const struct page *page, size_t taken, size_t least);

/* A command in `width` columns, or whole with --full-args. The caller frees it. */
char *text_command(const struct page *page, const struct args *args, size_t width);
