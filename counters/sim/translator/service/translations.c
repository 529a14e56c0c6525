#include "counters/sim/translator/service/translations.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/hash_table.h"
#include "counters/sim/translator/runtime_image.h"
#include "counters/sim/translator/service/links.h"

enum {
    BUCKET_BITS = 10,
    FRAGMENT_BYTES = 4096, /* read for code that starts no known function */
    KEPT_VERSIONS = 4,
};

/* One form of a module. */
struct translated_module {
    struct links *links;
    /* For each kilobyte of the module, the units that translate any of it. */
    struct bucket {
        uint32_t *units;
        size_t count;
    } * buckets;
    size_t bucket_count;
};

/* The latest translations of changeable code at one address, which forked processes can share. */
struct changeable {
    uint64_t key; /* changeable_key */
    struct version {
        uint8_t *bytes;
        uint32_t size, unit;
    } versions[KEPT_VERSIONS];
    unsigned count;
    UT_hash_handle hh;
};

struct translations {
    struct callees callees;
    struct code_cache *cache;
    struct modules *modules;
    bool samples;                           /* --stacks */
    const struct branch_routines *routines; /* for each form */
    struct decoder *decoder;
    struct unit_writer *writer;
    struct changeable *changeable;
    size_t changeable_bytes, unasked_bytes;
    struct translated_module translated[MAX_MODULES][FORMS];
    uint8_t bytes[MAX_UNIT_BYTES + MAX_INSTRUCTION_LENGTH];
    struct plan plan;
};

struct translations *translations_create(struct code_cache *cache, struct modules *modules) {
    struct translations *translations = xcalloc(1, sizeof *translations);
    translations->cache = cache;
    translations->modules = modules;
    translations->samples = cache->header->settings.sampled_count >= 0;
    translations->routines =
        translations->samples ? runtime_image()->logged : runtime_image()->plain;
    translations->decoder = decoder_create();
    translations->writer = unit_writer_create();
    return translations;
}

static void clear_module(struct translated_module forms[FORMS]) {
    for (struct translated_module *module = forms; module < forms + FORMS; module++) {
        links_clear(&module->links);
        for (size_t i = 0; i < module->bucket_count; i++) free(module->buckets[i].units);
        free(module->buckets);
        *module = (struct translated_module){0};
    }
}

void translations_forget(struct translations *translations, const struct file_identity *file) {
    uint32_t place = module_index_start(file);
    for (unsigned number; (number = cache_next_module(translations->cache->header, file, &place));)
        clear_module(translations->translated[number]);
}

void translations_destroy(struct translations *translations) {
    for (unsigned i = 0; i < translations->cache->module_count; i++)
        clear_module(translations->translated[i]);
    struct changeable *code = translations->changeable;
    HASH_CLEAR(hh, translations->changeable);
    for (struct changeable *next; code; code = next) {
        next = code->hh.next;
        for (unsigned i = 0; i < KEPT_VERSIONS; i++) free(code->versions[i].bytes);
        free(code);
    }
    decoder_destroy(translations->decoder);
    unit_writer_destroy(translations->writer);
    free(translations);
}

static bool begin_unit(struct translations *translations, size_t bytes, size_t points,
                       struct emitter *emitter) {
    struct unit_room room;
    if (!code_cache_reserve(translations->cache, bytes, points, &room)) return false;
    emitter->at = emitter->unit = room.code;
    emitter->point = room.points;
    emitter->cache = (uint8_t *)translations->cache->header;
    emitter->entries = runtime_image();
    emitter->routines = &translations->routines[emitter->form];
    if (emitter->form == FORM_LIGHT) return true;
    emitter->marks = translations->samples;
    emitter->breakdown = translations->cache->header->settings.model.breakdown;
    emitter->logs_units = translations->cache->header->settings.functions;
    return true;
}

static uint32_t end_unit(struct translations *translations, const struct emitter *emitter,
                         uint64_t start, uint32_t source_size) {
    struct unit unit = {.start = start,
                        .module = (uint16_t)emitter->module,
                        .form = emitter->form,
                        .source_size = (uint16_t)source_size};
    return code_cache_add_unit(translations->cache, unit,
                               (struct unit_room){emitter->at, emitter->point});
}

static bool records_all(const struct translations *translations, enum form form) {
    const struct run_settings *settings = &translations->cache->header->settings;
    return settings->data || settings->sampled_count == SIM_COST || form == FORM_LIGHT;
}

/* ---- Modules ---- */

static struct translated_module *module_of(struct translations *translations,
                                           const struct emitter *emitter) {
    return &translations->translated[emitter->module][emitter->form];
}

static bool publish_entry(struct translations *translations, const struct emitter *emitter,
                          uint32_t offset, uint32_t entry) {
    struct code_cache *cache = translations->cache;
    uint32_t key = entry_key(offset, emitter->form);
    if (!(entry & ENTRY_CALLABLE) && cache_find_entry(cache->header, emitter->module, key))
        return true;
    if (!code_cache_add_entry(cache, emitter->module, key, entry)) return false;
    links_close(&module_of(translations, emitter)->links, offset, entry, (uint8_t *)cache->header,
                emitter->routines);
    return true;
}

/* Where the instruction at an offset starts in some unit, or NULL. Sets that unit. */
static const struct point *find_translated(const struct translations *translations,
                                           const struct translated_module *module, uint32_t offset,
                                           const struct unit **found) {
    const struct cache_header *header = translations->cache->header;
    if (!module->buckets) return NULL;
    const struct bucket *bucket = &module->buckets[offset >> BUCKET_BITS];
    for (size_t i = 0; i < bucket->count; i++) {
        const struct unit *unit = *found = &cache_units(header)[bucket->units[i]];
        const struct point *end = cache_points(header) + unit->first_point + unit->point_count;
        for (const struct point *point = cache_points(header) + unit->first_point; point < end;
             point++) {
            if (!(point->flags & POINT_STARTS)) continue;
            if (unit->start + point->offset == offset) return point;
            if (unit->start + point->offset > offset) break;
        }
    }
    return NULL;
}

static enum native_reason add_thunk(struct translations *translations, struct emitter *emitter,
                                    const struct unit *unit, const struct point *point) {
    if (!begin_unit(translations, THUNK_MOST_BYTES, THUNK_MOST_POINTS, emitter))
        return NATIVE_CACHE_FULL;
    uint32_t entry = emit_thunk(emitter, unit, point);
    end_unit(translations, emitter, emitter->start, 0);
    return publish_entry(translations, emitter, emitter->start, entry) ? NATIVE_NONE
                                                                       : NATIVE_CACHE_FULL;
}

static struct source_code read_source(struct translations *translations,
                                      const struct module_file *file,
                                      const struct emitter *emitter) {
    uint32_t offset = emitter->start;
    bool starts;
    size_t length = module_file_function_end(file, offset, &starts) - offset;
    length = MIN(length, starts ? MAX_UNIT_BYTES : FRAGMENT_BYTES);
    size_t size =
        module_file_read(file, offset, translations->bytes, length + MAX_INSTRUCTION_LENGTH);
    struct source_code source = {.bytes = translations->bytes,
                                 .start = offset,
                                 .size = (uint32_t)size,
                                 .length = (uint32_t)MIN(length, size),
                                 .whole = starts,
                                 .records_all = records_all(translations, emitter->form)};
    plan_plt_entry(&source);
    return source;
}

/* `depth` is as in struct callee, and `awaited` as in struct source_code. */
static enum native_reason add_unit(struct translations *translations,
                                   const struct module_file *file, struct emitter *emitter,
                                   unsigned depth, const uint32_t *awaited) {
    struct translated_module *module = module_of(translations, emitter);
    struct plan *plan = &translations->plan;
    struct source_code source = read_source(translations, file, emitter);
    if (source.length == 0) return NATIVE_UNREADABLE_CODE;
    source.awaited = awaited;
    if (!plan_unit(plan, translations->decoder, &source)) return NATIVE_UNREADABLE_CODE;
    if (!begin_unit(translations, unit_most_bytes(plan), unit_most_points(plan), emitter))
        return NATIVE_CACHE_FULL;
    const struct unit_output *output =
        emit_unit(translations->writer, emitter, plan, module_file_allocator(file, source.start));
    if (!output) return NATIVE_NONE;
    uint32_t unit = end_unit(translations, emitter, source.start, plan->end - source.start);

    for (size_t i = source.start >> BUCKET_BITS; i <= (plan->end - 1) >> BUCKET_BITS; i++)
        *APPEND(module->buckets[i].units, module->buckets[i].count) = unit;
    for (size_t i = 0; i < output->link_count; i++) links_add(&module->links, output->links[i]);
    callees_add(&translations->callees, emitter, output, depth);
    for (size_t i = 0; i < output->entry_count; i++)
        if (!publish_entry(translations, emitter, output->entries[i].offset,
                           output->entries[i].entry))
            return NATIVE_CACHE_FULL;
    return NATIVE_NONE;
}

static struct emitter emitter_for(const struct translations *translations, uint32_t number,
                                  uint32_t offset, enum form form) {
    const struct module *module = cache_module(translations->cache->header, number);
    return (struct emitter){
        .form = form, .module = number, .fixed_base = module->key.fixed_address, .start = offset};
}

static bool lacks_entry(const struct translations *translations, uint32_t number, uint32_t offset,
                        enum form form) {
    const struct cache_header *header = translations->cache->header;
    return number != MODULE_CHANGEABLE && number < translations->cache->module_count &&
           offset < cache_module(header, number)->key.size &&
           !cache_find_entry(header, number, entry_key(offset, form));
}

static bool starts_function(const struct translated_module *module, const struct module_file *file,
                            uint32_t offset) {
    bool starts;
    module_file_function_end(file, offset, &starts);
    return starts || links_want_call(module->links, offset);
}

/* A thread changes form in the middle of a function. Translating only from there on would cut the
 * function's loops in pieces, so it first gets the unit that the other form has. */
static void add_twin(struct translations *translations, const struct module_file *file,
                     const struct emitter *emitter) {
    const struct unit *unit;
    if (!find_translated(translations, &translations->translated[emitter->module][!emitter->form],
                         emitter->start, &unit))
        return;
    struct emitter twin = *emitter;
    twin.start = (uint32_t)unit->start;
    if (lacks_entry(translations, twin.module, twin.start, twin.form))
        add_unit(translations, file, &twin, 0, NULL);
}

static enum native_reason add_entry(struct translations *translations,
                                    const struct module_file *file, struct emitter *emitter) {
    struct translated_module *module = module_of(translations, emitter);
    if (module_file_uses_rseq(file)) return NATIVE_RSEQ;
    if (!module->buckets) {
        uint64_t size = cache_module(translations->cache->header, emitter->module)->key.size;
        module->bucket_count = (size >> BUCKET_BITS) + 1;
        module->buckets = xcalloc(module->bucket_count, sizeof *module->buckets);
    }
    if (starts_function(module, file, emitter->start))
        return add_unit(translations, file, emitter, 0, NULL);
    const struct unit *unit;
    const struct point *point = find_translated(translations, module, emitter->start, &unit);
    if (!point) {
        add_twin(translations, file, emitter);
        if (!lacks_entry(translations, emitter->module, emitter->start, emitter->form))
            return NATIVE_NONE;
        point = find_translated(translations, module, emitter->start, &unit);
    }
    return point ? add_thunk(translations, emitter, unit, point)
                 : add_unit(translations, file, emitter, 0, NULL);
}

enum native_reason translations_add_entry(struct translations *translations, uint32_t number,
                                          uint32_t offset, enum form form,
                                          const struct requester *requester) {
    if (!lacks_entry(translations, number, offset, form)) return NATIVE_NONE;
    const struct module_file *file = modules_get_file(translations->modules, number, requester);
    if (!file) return NATIVE_UNREADABLE_CODE;
    struct emitter emitter = emitter_for(translations, number, offset, form);
    enum native_reason failure = add_entry(translations, file, &emitter);
    modules_put_file(translations->modules);
    return failure;
}

/* False if the callee needs no unit, or its file is no longer mapped. */
static bool add_callee(struct translations *translations, struct callee callee,
                       const uint32_t *awaited) {
    if (!lacks_entry(translations, callee.module, callee.offset, callee.form)) return false;
    const struct module_file *file = modules_get_file(translations->modules, callee.module, NULL);
    if (!file) return false;
    struct emitter emitter = emitter_for(translations, callee.module, callee.offset, callee.form);
    bool wanted = starts_function(module_of(translations, &emitter), file, callee.offset);
    if (wanted) add_unit(translations, file, &emitter, callee.depth, awaited);
    modules_put_file(translations->modules);
    return wanted;
}

/* Code that no task has asked for may fill no more than a sixteenth of the cache. */
bool translations_work_ahead(struct translations *translations, const uint32_t *awaited) {
    const struct code_cache *cache = translations->cache;
    if (translations->unasked_bytes > cache->code_end / 16) return false;
    uint32_t before = cache->code_at;
    for (struct callee callee; callees_take(&translations->callees, &callee);) {
        if (!add_callee(translations, callee, awaited)) continue;
        translations->unasked_bytes += cache->code_at - before;
        return true;
    }
    return false;
}

/* ---- Changeable code ---- */

static struct changeable *changeable_at(struct translations *translations, uint64_t key) {
    struct changeable *code;
    HASH_FIND(hh, translations->changeable, &key, sizeof key, code);
    if (code) return code;
    code = xcalloc(1, sizeof *code);
    code->key = key;
    HASH_ADD(hh, translations->changeable, key, sizeof key, code);
    return code;
}

enum native_reason translations_add_changeable(struct translations *translations, uint64_t address,
                                               const uint8_t *bytes, size_t size, enum form form,
                                               uint32_t *unit) {
    struct code_cache *cache = translations->cache;
    if (address == 0 || size == 0 || size > MAX_CHANGEABLE_BYTES) return NATIVE_UNREADABLE_CODE;
    struct changeable *code = changeable_at(translations, changeable_key(address, form));
    for (const struct version *version = code->versions; version < code->versions + KEPT_VERSIONS;
         version++) {
        *unit = version->unit;
        if (version->bytes && version->size <= size &&
            !memcmp(version->bytes, bytes, version->size))
            return NATIVE_NONE;
    }

    /* One process that rewrites its code without end must leave room for the others. */
    if (translations->changeable_bytes > (cache->code_end - cache->code_start) / 2)
        return NATIVE_CACHE_FULL;
    struct plan *plan = &translations->plan;
    struct source_code source = {.bytes = bytes,
                                 .size = (uint32_t)size,
                                 .length = (uint32_t)size,
                                 .changeable = true,
                                 .records_all = records_all(translations, form)};
    if (!plan_unit(plan, translations->decoder, &source)) return NATIVE_UNREADABLE_CODE;
    struct emitter emitter = {.form = form, .module = MODULE_CHANGEABLE, .fixed_base = address};
    if (!begin_unit(translations, unit_most_bytes(plan), unit_most_points(plan), &emitter))
        return NATIVE_CACHE_FULL;
    emit_unit(translations->writer, &emitter, plan, (struct allocator){0});
    translations->changeable_bytes += emitter_position(&emitter) - cache->code_at;
    *unit = end_unit(translations, &emitter, address, plan->end);

    /* Why a process has to leave depends on more bytes than its unit holds. */
    if (plan->steps[0].instruction.kind == KIND_NATIVE) return NATIVE_NONE;
    struct version *version = &code->versions[code->count++ % KEPT_VERSIONS];
    *version = (struct version){xrealloc(version->bytes, plan->end, 1), plan->end, *unit};
    memcpy(version->bytes, bytes, plan->end);
    return NATIVE_NONE;
}
