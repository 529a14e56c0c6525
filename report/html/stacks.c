#include "report/html/stacks.h"

#include <stdlib.h>

#include "base/memory.h"
#include "report/export/json_out.h"
#include "report/figures/profile.h"
#include "report/figures/quantity.h"

enum { TOP_FUNCTIONS = 12 };

static json_t *from_frame(const struct frame *frame) {
    char *place = profile_place(frame);
    json_t *object = json_pack("{so so* so*}", "function", json_out_escaped(frame->function),
                               "place", json_out_escaped(place), "path",
                               json_out_escaped(frame->file ? frame->file : frame->object));
    free(place);
    return object;
}

static json_t *from_share(double share) {
    return json_pack("[sf]", quantity_percent(share).text, share);
}

static json_t *from_hot_function(const struct hot_function *hot) {
    json_t *object = from_frame(hot->frame), *callers = json_array();
    for (size_t i = 0; i < hot->caller_count; i++)
        json_array_append_new(callers, json_pack("{so so}", "function",
                                                 json_out_escaped(hot->callers[i].function),
                                                 "share", from_share(hot->callers[i].share)));
    json_out_set(object, "share", from_share(hot->share));
    json_out_set(object, "samples", json_real((double)hot->samples));
    json_out_set(object, "callers", callers);
    return object;
}

json_t *html_profile(const struct process *process) {
    if (!process->profile) return NULL;
    struct hot_function top[TOP_FUNCTIONS];
    size_t count = profile_top(process->profile, top, LENGTH(top));
    json_t *functions = json_array();
    for (size_t i = 0; i < count; i++) json_array_append_new(functions, from_hot_function(&top[i]));
    return json_pack("{sf sf so}", "samples", (double)profile_samples(process->profile), "lost",
                     (double)process->profile->lost_samples, "functions", functions);
}

json_t *html_crash(const struct process *process) {
    if (!process->crash_depth) return NULL;
    json_t *frames = json_array();
    for (size_t i = 0; i < process->crash_depth; i++)
        json_array_append_new(frames, from_frame(&process->crash[i]));
    return frames;
}
