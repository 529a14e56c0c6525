#include "counters/events/natives.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "counters/events/event_list.h"
#include "counters/events/libpfm.h"

/* pfm_perf_encode_arg_t, whose header can't be included beside the kernel's perf_event.h. */
struct encoding {
    struct perf_event_attr *attr;
    char **full_name;
    size_t size;
    int index, cpu, flags, padding;
};

/* pfm_initialize is called every time, as a host's PAPI_shutdown undoes it. If it fails, no name is
 * found. Callers on threads must take turns. */
static const struct libpfm *start(struct error *error) {
    const struct libpfm *pfm = libpfm_load(error);
    if (pfm) pfm->pfm_initialize();
    return pfm;
}

static bool is_uncore(const struct libpfm *pfm, int index) {
    pfm_event_info_t event = {.size = sizeof event};
    pfm_pmu_info_t pmu = {.size = sizeof pmu};
    return pfm->pfm_get_event_info(index, PFM_OS_NONE, &event) == PFM_SUCCESS &&
           pfm->pfm_get_pmu_info(event.pmu, &pmu) == PFM_SUCCESS && pmu.type == PFM_PMU_TYPE_UNCORE;
}

static bool explain(const struct libpfm *pfm, int result, struct error *error) {
    switch (result) {
    case PFM_ERR_NOINIT:
    case PFM_ERR_NOTFOUND: error_set(error, 0, "there is no such event"); break;
    case PFM_ERR_ATTR: error_set(error, 0, "the event has no such mask or modifier"); break;
    case PFM_ERR_UMASK: error_set(error, 0, "the event needs a mask"); break;
    default:
        error_set(error, EINVAL, "libpfm4 cannot encode it: %s", pfm->pfm_strerror(result));
        return error_classify(error, ERROR_BAD_REQUEST);
    }
    return error_classify(error, ERROR_UNKNOWN_NAME);
}

bool native_encode(const char *name, enum domain domain, struct perf_event_attr *attr,
                   struct error *error) {
    static const int levels[] = {
        [DOMAIN_USER] = PFM_PLM3,
        [DOMAIN_KERNEL] = PFM_PLM0,
        [DOMAIN_ALL] = PFM_PLM0 | PFM_PLM3 | PFM_PLMH,
    };
    *attr = (struct perf_event_attr){.size = sizeof *attr};
    struct encoding encoding = {.attr = attr, .size = sizeof encoding};
    const struct libpfm *pfm = start(error);
    if (!pfm) return false;
    int result = pfm->pfm_get_os_event_encoding(name, levels[domain], PFM_OS_PERF_EVENT, &encoding);
    if (result != PFM_SUCCESS) return explain(pfm, result, error);
    if (!is_uncore(pfm, encoding.index)) return true;
    error_set(error, EINVAL, "it is counted outside the cores, for a whole package");
    return error_classify(error, ERROR_BAD_REQUEST);
}

bool native_spell(char *name, size_t size) {
    struct perf_event_attr attr = {.size = sizeof attr};
    char *full_name = NULL;
    struct encoding encoding = {.attr = &attr, .full_name = &full_name, .size = sizeof encoding};
    struct error error;
    const struct libpfm *pfm = start(&error);
    bool spelled = pfm &&
                   pfm->pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &encoding) ==
                       PFM_SUCCESS &&
                   (size_t)snprintf(name, size, "%s", full_name) < size;
    free(full_name);
    return spelled;
}

static void visit_masks(const struct libpfm *pfm, const char *prefix, const pfm_event_info_t *event,
                        void (*visit)(void *, const char *, const char *), void *context) {
    char name[MAX_EVENT_NAME];
    bool has_masks = false;
    for (int i = 0; i < event->nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm->pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &mask) != PFM_SUCCESS)
            continue;
        if (mask.type != PFM_ATTR_UMASK) continue;
        snprintf(name, sizeof name, "%s%s:%s", prefix, event->name, mask.name);
        visit(context, name, mask.desc);
        has_masks = true;
    }
    snprintf(name, sizeof name, "%s%s", prefix, event->name);
    if (!has_masks) visit(context, name, event->desc);
}

bool native_each(void (*visit)(void *context, const char *name, const char *description),
                 void *context, struct error *error) {
    const struct libpfm *pfm = start(error);
    if (!pfm) return false;
    bool known = false;
    for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (pfm->pfm_get_pmu_info(id, &pmu) != PFM_SUCCESS) continue;
        if (!pmu.is_present || pmu.type != PFM_PMU_TYPE_CORE) continue;
        known = true;
        char prefix[64];
        snprintf(prefix, sizeof prefix, "%s::", pmu.name);
        for (int index = pmu.first_event; index != -1; index = pfm->pfm_get_event_next(index)) {
            pfm_event_info_t event = {.size = sizeof event};
            if (pfm->pfm_get_event_info(index, PFM_OS_NONE, &event) == PFM_SUCCESS)
                visit_masks(pfm, prefix, &event, visit, context);
        }
    }
    return known || error_set(error, ENOENT, "the installed libpfm4 does not know this CPU");
}
