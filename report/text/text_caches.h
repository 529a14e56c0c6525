/* The text report's section on caches: the curves of the leading processes, and caches_findings. */
#pragma once

#include "report/text/text_writer.h"

void text_caches(struct text_writer *writer);
