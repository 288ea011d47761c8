#include "profile/call_graph.h"

guint depth_after(guint depth, int64_t stated)
{
    return (guint)CLAMP(stated, 1, (int64_t)depth + 1);
}

GPtrArray *call_tree_of(const struct thread_row *thread)
{
    if (thread->tree->len || thread->max_depth != 1)
        return g_ptr_array_ref(thread->tree);

    GPtrArray *tree = g_ptr_array_new_with_free_func(g_free);

    FOR_EACH_ROW(function_row, row, thread->functions) {
        const struct call_row call = {row->name, 1,     row->calls,    row->open_calls,
                                      row->time, false, row->throttled};

        g_ptr_array_add(tree, g_memdup2(&call, sizeof(call)));
    }
    return tree;
}

static void free_function(void *data)
{
    struct graph_function *function = data;

    g_ptr_array_unref(function->callers);
    g_ptr_array_unref(function->callees);
    g_free(function);
}

struct builder {
    GPtrArray *functions;
    GHashTable *by_name, *edges;
};

static struct graph_function *function_named(const struct builder *builder, const char *name)
{
    struct graph_function *function = g_hash_table_lookup(builder->by_name, name);

    if (!function) {
        function = g_new(struct graph_function, 1);
        *function = (struct graph_function){name, builder->functions->len + 1,
                                            .callers = g_ptr_array_new_with_free_func(g_free),
                                            g_ptr_array_new()};
        g_ptr_array_add(builder->functions, function);
        g_hash_table_insert(builder->by_name, (void *)name, function);
    }
    return function;
}

static struct call_edge *edge_between(const struct builder *builder, struct graph_function *caller,
                                      struct graph_function *callee)
{
    /* Pointers are hashed by their low half, so the caller is mixed into that. */
    size_t from = caller ? caller->number : 0;
    void *key = GSIZE_TO_POINTER(from << 32 | (uint32_t)(from * 0x9e3779b1 + callee->number));
    struct call_edge *edge = g_hash_table_lookup(builder->edges, key);

    if (!edge) {
        edge = g_new(struct call_edge, 1);
        *edge = (struct call_edge){caller, callee, 0, 0};
        g_ptr_array_add(callee->callers, edge);
        if (caller)
            g_ptr_array_add(caller->callees, edge);
        g_hash_table_insert(builder->edges, key, edge);
    }
    return edge;
}

static void add_measured(int64_t *sum, int64_t figure)
{
    *sum = add_figures(*sum, MAX(figure, 0));
}

static void add_tree(const struct builder *builder, const GPtrArray *tree)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();

    FOR_EACH_ROW(call_row, call, tree) {
        struct graph_function *function = function_named(builder, call->name);

        g_ptr_array_set_size(open, (int)depth_after(open->len, call->depth) - 1);

        struct call_edge *edge =
            edge_between(builder, open->len ? open->pdata[open->len - 1] : NULL, function);

        add_measured(&edge->calls, call->calls);
        add_measured(&edge->total_ns, call->recursive ? 0 : call->time.total_ns);
        add_measured(&function->calls, call->calls);
        add_measured(&function->total_ns, call->recursive ? 0 : call->time.total_ns);
        add_measured(&function->self_ns, call->time.self_ns);
        function->wait_ns = add_figures(function->wait_ns, call->time.wait_ns);
        function->throttled |= call->throttled;
        g_ptr_array_add(open, function);
    }
}

static int longest_edge_first(const void *left, const void *right)
{
    return larger_first((*(struct call_edge *const *)left)->total_ns,
                        (*(struct call_edge *const *)right)->total_ns);
}

static int longest_function_first(const void *left, const void *right)
{
    return larger_first((*(struct graph_function *const *)left)->total_ns,
                        (*(struct graph_function *const *)right)->total_ns);
}

GPtrArray *call_graph_new(const GPtrArray *threads)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) edges = g_hash_table_new(NULL, NULL);
    const struct builder builder = {g_ptr_array_new_with_free_func(free_function), by_name, edges};

    FOR_EACH_ROW(thread_row, thread, threads) {
        g_autoptr(GPtrArray) tree = call_tree_of(thread);

        add_tree(&builder, tree);
    }
    FOR_EACH_ROW(graph_function, function, builder.functions) {
        g_ptr_array_sort(function->callers, longest_edge_first);
        g_ptr_array_sort(function->callees, longest_edge_first);
    }
    g_ptr_array_sort(builder.functions, longest_function_first);
    return builder.functions;
}
