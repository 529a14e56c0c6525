#include "counters/sim/translator/runtime/profile/call_graph.h"

#include "counters/sim/translator/runtime/kernel/kernel.h"

enum { FIRST_BUCKET_BITS = 10 };

static void insert(struct call_graph *graph, struct link *link) {
    struct link **bucket = call_graph_bucket(graph, link->caller, link->callee);
    link->next = *bucket;
    *bucket = link;
}

static void set_buckets(struct call_graph *graph, unsigned bits) {
    graph->bucket_bits = bits;
    memset((void *)graph->buckets, 0, sizeof(struct link *) << bits);
    for (uint32_t i = 0; i < graph->link_count; i++) insert(graph, &graph->links[i]);
}

void call_graph_start(struct call_graph *graph, void *memory) {
    struct link *links = memory;
    *graph = (struct call_graph){.links = links, .buckets = (struct link **)(links + MAX_LINKS)};
    set_buckets(graph, FIRST_BUCKET_BITS);
}

static struct link *add_link(struct call_graph *graph, struct link link) {
    uint32_t buckets = 1U << graph->bucket_bits;
    if (2 * graph->link_count >= buckets && buckets < MAX_LINKS)
        set_buckets(graph, graph->bucket_bits + 1);
    struct link *added = &graph->links[graph->link_count++];
    *added = link;
    insert(graph, added);
    return added;
}

static struct link *link_of_unit(struct thread *thread, uint32_t position) {
    struct call_graph *graph = &thread->profile.functions.graph;
    struct link *link = call_graph_find(graph, UNIT_ITSELF, position);
    return link ? link
                : add_link(graph,
                           (struct link){.caller = UNIT_ITSELF,
                                         .callee = position,
                                         .address = program_address_of(thread->process, position)});
}

/* Appends a free ring to the task's chain. */
static bool claim_ring(struct call_graph *graph, const struct sender *sender) {
    const struct channel *channel = &sender->channel;
    for (uint32_t i = 0; i < channel->edge_ring_count; i++) {
        uint32_t ring = channel->ring_count + i;
        if (!ring_claim(&channel->rings[ring], sender->ticket)) continue;
        *(graph->edge_count ? &channel->rings[graph->ring].next : &sender->slot->edge_ring) = ring;
        graph->ring = ring;
        return true;
    }
    return false;
}

struct link *call_graph_add(struct thread *thread, uint32_t caller, uint32_t callee) {
    enum { MOST_NEW_LINKS = 3 };
    struct call_graph *graph = &thread->profile.functions.graph;
    const struct sender *sender = &thread->slot.sender;
    size_t width = edge_width(thread->process->settings.model.breakdown);
    size_t index = graph->edge_count % edges_per_ring(&sender->channel, width);
    if (graph->link_count + MOST_NEW_LINKS > MAX_LINKS || !sender_has_slot(sender) ||
        (index == 0 && !claim_ring(graph, sender)))
        return NULL;

    struct link *unit = link_of_unit(thread, callee);
    struct edge *edge = edge_in_ring(&sender->channel, graph->ring, index, width);
    memset(edge, 0, edge_size(width));
    edge->caller = caller ? link_of_unit(thread, caller)->address : 0;
    edge->callee = unit->address;
    STORE_RELEASE(sender->slot->edge_count, ++graph->edge_count);
    return add_link(graph,
                    (struct link){.caller = caller, .callee = callee, .edge = edge, .unit = unit});
}
