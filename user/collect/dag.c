/* The drawing of one region, with its critical path. */
#include "collect/collection.h"
#include "probe/skeleton.h"

/* Of the waits that cover a strand, the one that ended first; 0 if there was none. */
static uint16_t first_join(const struct node *nodes, const struct node *strand)
{
    uint16_t first = 0;

    for (int i = 0; i < JOINS; i++) {
        uint16_t join = NODE_OF(strand->joins[i]);

        if (nodes[join].is_join && (!first || nodes[join].start_ns < nodes[first].start_ns))
            first = join;
    }
    return first;
}

void collect_dag(const struct collection *collection, uint64_t id, const struct region *region,
                 struct region_row *into)
{
    g_autofree struct node *nodes = g_new0(struct node, MAX_NODES);
    bool is_critical[MAX_NODES] = {0};
    uint32_t last = MIN(region->nodes, MAX_NODES - 1);

    for (struct node_key key = {id, 1}; key.node <= last; key.node++)
        bpf_map__lookup_elem(collection->bpf->maps.nodes, &key, sizeof(key), &nodes[key.node],
                             sizeof(*nodes), 0);
    if (!into->span_unknown) {
        for (uint16_t at = NODE_OF(region->path); at && !is_critical[at];
             at = NODE_OF(nodes[at].previous))
            is_critical[at] = true;
        into->dag_span_ns = (int64_t)region->totals.span_ns;
    }
    into->dag_is_cut = region->nodes >= MAX_NODES;
    for (uint32_t i = 1; i <= last; i++) {
        const struct node *node = &nodes[i];

        /* A group that nothing waited for. */
        if (!node->tid && !node->is_join)
            continue;
        *(struct node_row *)record_append(into->dag, &node_schema) = (struct node_row){
            .id = i,
            .tid = (int64_t)node->tid ?: NOT_MEASURED,
            .start_ns = (int64_t)node->start_ns,
            .work_ns = (int64_t)(MAX(node->end_ns, node->start_ns) - node->start_ns),
            .after = node->previous ?: NOT_MEASURED,
            .before = first_join(nodes, node) ?: NOT_MEASURED,
            .critical = is_critical[i],
        };
    }
}
