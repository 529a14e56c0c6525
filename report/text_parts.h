/* The sections of the text report, in their order. */
#pragma once

#include "report/page.h"

/* In a pipe or a file, commands are shortened to this. */
enum { TEXT_COMMAND_WIDTH = 56 };

void text_heading(const struct page *page);
void text_processes(struct page *page);
void text_cpus(struct page *page);
void text_spread(const struct page *page);
void text_notes(struct page *page);

/* A command in `width` columns, or whole with --full-args. The caller frees it. */
char *text_command(const struct page *page, const struct args *args, size_t width);
