#include "tracer/cli/output/formats.h"

#include "report/formats.h"

const struct format formats[FILE_KINDS] = {
    [FILE_TEXT] = {"-o", NULL},
    [FILE_JSON] = {"--json", json_write},
    [FILE_CSV] = {"--csv", csv_write},
    [FILE_HTML] = {"--html", html_write},
    [FILE_TRACE] = {"--trace", trace_write},
    [FILE_FOLDED] = {"--folded", folded_write},
};
