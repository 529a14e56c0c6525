#include "tracer/cli/options.h"
#include "tracer/cli/say.h"
#include "tracer/inherited.h"
#include "tracer/signals/signals.h"

static int (*const modes[])(const struct options *) = {
    [MODE_RUN] = mode_run,         [MODE_LOAD] = mode_load,     [MODE_COMPARE] = mode_compare,
    [MODE_LIST] = mode_list,       [MODE_DOCTOR] = mode_doctor, [MODE_HELP] = mode_help,
    [MODE_VERSION] = mode_version,
};

int main(int argc, char **argv) {
    struct options options;
    struct error error;
    inherited_capture();
    bool parsed = options_parse(&options, argc, argv, &error);
    if (parsed && options.paused) signals_hold_toggles();
    int status = parsed ? modes[options.mode](&options) : say_error(&error);
    options_destroy(&options);
    return status;
}
