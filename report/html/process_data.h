/* Each process of a run, as JSON for the page's scripts. */
#pragma once

#include "report/html/cells.h"

/* The page is no terminal, so what it takes from the text is not folded, wrapped or coloured. */
extern const struct screen html_screen;

struct html_processes;

/* Borrows `cells`, which collects the notes and signs of the processes' figures. */
struct html_processes *html_processes_create(struct html_cells *cells);
void html_processes_destroy(struct html_processes *processes);

json_t *html_process(struct html_processes *processes, size_t id);
