/* What the kernel's own work leaves in the caches of the cpu model. */
#include "counters/sim/model/stages.h"
#include "counters/sim/model/state.h"

/* Brings in `count` lines of one page, from the first on. */
static void bring(const struct model_thread *thread, const struct cache *cache, uint32_t first_line,
                  uint32_t first_tag, size_t count) {
    uint32_t sets[LINES_PER_PAGE], tags[LINES_PER_PAGE], missed[LINES_PER_PAGE + LIST_PADDING];
    uint32_t set = cache_set(cache, first_line);
    for (size_t i = 0; i < count; i++) {
        sets[i] = set;
        tags[i] = first_tag + i;
        set = set + 1 < cache->sets ? set + 1 : 0;
    }
    STAGE(thread->process->config.vectors, look_up, cache,
          &(struct lookups){sets, tags, UINT32_MAX, count}, missed);
}

static void bring_to_llc(const struct model_thread *thread, struct physical_line first,
                         size_t count) {
    bring(thread, &thread->process->llc, llc_line(first), first.tag, count);
    if (thread->reuse) reuse_warm(thread->reuse, first, count);
}

static void bring_to_l2(const struct model_thread *thread, struct physical_line first,
                        size_t count) {
    bring_to_llc(thread, first, count);
    bring(thread, &thread->caches->l2, frame_line(first), first.tag, count);
}

/* Whether the first touch that the model sees of a page is really its first. */
static bool is_first_touch(struct model_thread *thread, struct physical_line line) {
    if (!thread->process->pages.has_skipped) return true;
    bool is_huge = line.page & page_huge;
    if (is_huge && thread->new_huge_pages_left) return thread->new_huge_pages_left--;
    if (!thread->new_pages_left) return false;
    if (is_huge) thread->new_huge_pages_left = PAGES_PER_LEAF - 1;
    return thread->new_pages_left--;
}

/* A page that skipped work has touched is in each cache as likely as any other of the process. */
static void warm_as_used(struct model_thread *thread, struct physical_line first,
                         enum model_memory_event contents) {
    uint64_t rank =
        (uint64_t)(frame_of(first.page) * 0x9e3779b1) * footprint_pages(thread->process) >> 32;
    if (rank < SECOND_TLB_SETS * SECOND_TLB_WAYS && !(first.page & page_huge))
        bring(thread, &thread->second_tlb, frame_of(first.page), first.tag / LINES_PER_PAGE, 1);
    if (contents == MEMORY_MAPPED_ZEROES && rank < cache_pages(&thread->caches->l2))
        bring_to_l2(thread, first, LINES_PER_PAGE);
    else if (contents == MEMORY_MAPPED_USED_FILE ||
             (contents == MEMORY_MAPPED_ZEROES && rank < cache_pages(&thread->process->llc)))
        bring_to_llc(thread, first, LINES_PER_PAGE);
}

void warm_fault(struct model_thread *thread, uint64_t address) {
    struct pages *pages = &thread->process->pages;
    enum model_memory_event contents = pages_fault(pages, address);
    struct physical_line first = pages_translate(pages, address >> PAGE_BITS << PAGE_BITS);
    if (!is_first_touch(thread, first)) {
        warm_as_used(thread, first, contents);
        return;
    }
    if (thread->breakdown) faults_first_touch(thread, address);
    if (contents == MEMORY_MAPPED_ZEROES) bring_to_l2(thread, first, LINES_PER_PAGE);
    if (contents == MEMORY_MAPPED_USED_FILE) bring_to_llc(thread, first, LINES_PER_PAGE);
}

void warm_fill(struct model_thread *thread, uint64_t start, uint64_t size) {
    struct pages *pages = &thread->process->pages;
    for (uint64_t line = start / SIM_LINE, end = (start + size - 1) / SIM_LINE + 1; line < end;) {
        size_t count = LINES_PER_PAGE - line % LINES_PER_PAGE;
        if (count > end - line) count = end - line;
        if (!(pages_translate(pages, line * SIM_LINE).page & PAGE_PRESENT))
            warm_fault(thread, line * SIM_LINE);
        bring_to_l2(thread, pages_translate(pages, line * SIM_LINE), count);
        line += count;
    }
}

/* A tag is made of the virtual address, so lines that stay in their frame need new tags. */
static void retag_page(const struct cache *cache, uint32_t first_line,
                       const struct moved_page *page) {
    for (uint32_t i = 0; i < LINES_PER_PAGE; i++) {
        uint32_t *way = cache_find(cache, cache_set(cache, first_line + i), page->before.tag + i);
        if (way) *way = page->after.tag + i;
    }
}

void warm_move(struct model_thread *thread, uint64_t from, uint64_t to, uint64_t size) {
    const uint64_t last_in_leaf = (uint64_t)(PAGES_PER_LEAF - 1) * PAGE_LENGTH;
    struct pages *pages = &thread->process->pages;
    for (uint64_t address = from; address < from + size; address += PAGE_LENGTH) {
        struct moved_page page;
        if (!pages_has_leaf(pages, address)) {
            address |= last_in_leaf;
        } else if (pages_move(pages, address, to + (address - from), &page)) {
            retag_page(&thread->caches->l2, frame_line(page.before), &page);
            retag_page(&thread->process->llc, llc_line(page.before), &page);
        }
    }
}
