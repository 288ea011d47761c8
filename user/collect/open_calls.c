/* A call that has not returned has run until its thread died, or until now. */
#include "collect/call_tallies.h"
#include "probe/skeleton.h"

static void tally_open_call(const struct tallies *tallies, uint32_t thread,
                            const struct frame *frame, bool is_open)
{
    struct call_stats stats = {.unwound = frame->is_counted && !is_open};
    struct path_totals path = {frame->parent_path, .open_calls = is_open, frame->time,
                               frame->function, true};

    if (frame->is_hidden || (!frame->is_counted && !frame->time.elapsed_ns))
        return;
    call_stats_add_time(&stats, &frame->time);
    tally_calls(tallies, thread, frame->function, &stats, frame->is_counted && is_open);
    tally_path(tallies, (struct path_key){frame->path, thread}, &path);
}

/* Returns whether there is a call under it. */
static bool close_top(const struct tallies *tallies, struct call_stack *stack, bool is_open)
{
    struct frame_place place = {stack->id, --stack->depth};
    struct frame caller;

    tally_open_call(tallies, stack->thread, &stack->top, is_open);
    if (!place.depth || !find_in_either(tallies->collection->agent_rows,
                                        tallies->collection->bpf->maps.frames, &place, &caller))
        return false;
    charge_caller(&caller.time, &stack->top.time, stack->top.is_hidden);
    stack->top = caller;
    return true;
}

static void close_calls(const struct tallies *tallies, struct call_stack *stack)
{
    while (close_top(tallies, stack, true))
        continue;
}

static void close_thread(const void *identity G_GNUC_UNUSED, const void *value, void *tallies)
{
    const struct live_thread *thread = value;
    struct call_stack stack = thread->stack;

    /* Nothing shows whether these are still open, so they end at the last that is known of them. */
    if (!stack.depth || (stack.top.may_end_unseen && !close_top(tallies, &stack, false)))
        return;
    if (!stack.unwinds)
        charge_top(&stack, &thread->latest);
    close_calls(tallies, &stack);
}

static void close_other_stack(const void *key G_GNUC_UNUSED, const void *value, void *context)
{
    const struct tallies *tallies = context;
    const struct clocks now = {.wall_ns = tallies->collection->end_ns};
    struct call_stack stack = *(const struct call_stack *)value;

    if (!stack.depth)
        return;
    if (!stack.has_wall_time_only)
        charge_parked(&stack, &now);
    else if (!stack.unwinds)
        charge_top(&stack, &now);
    close_calls(tallies, &stack);
}

void tally_open_calls(const struct tallies *tallies)
{
    struct collection *collection = tallies->collection;

    table_for_each(collection, collection->bpf->maps.live_threads, close_thread, (void *)tallies);
    map_for_each(collection->bpf->maps.other_stacks, close_other_stack, (void *)tallies,
                 &collection->failure);
}
