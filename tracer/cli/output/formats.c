#include "tracer/cli/output/formats.h"

#include "report/compare/formats.h"
#include "report/formats.h"

const struct format formats[FILE_KINDS] = {
    [FILE_TEXT] = {.option = "-o"},
    [FILE_JSON] = {"--json", .write_run = json_write, .write_comparison = compare_write_json},
    [FILE_CSV] = {"--csv", .write_run = csv_write},
    [FILE_HTML] = {"--html", .write_run = html_write},
    [FILE_TRACE] = {"--trace", .write_run = trace_write},
    [FILE_FOLDED] = {"--folded", .write_run = folded_write},
    [FILE_FOLDED_MERGED] = {"--folded-merged", .write_run = folded_write_merged},
    [FILE_CALLGRIND] = {"--callgrind", .write_run = callgrind_write},
    [FILE_MARKDOWN] = {"--markdown", .write_summary = markdown_write,
                       .write_comparison = compare_write_markdown},
    [FILE_BENCHMARK] = {"--benchmark", .write_summary = benchmark_write},
};
