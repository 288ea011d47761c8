/* One thread's open calls. Compiled for BPF, for the collector and for the unit tests. */
#pragma once

#include "int_types.h"

/* The kernel follows no more than 64 nested returns in a thread. A power of two. */
#define MAX_DEPTH 64

struct frame {
    u64 sp; /* where the return address is */
    u64 start_ns;
    u64 child_ns;
    u16 function;
    u16 site;         /* two libraries may export the same function */
    u8 open_commands; /* this call's, if it has a role, and those of the calls around it */
    bool recursive;
};

struct shadow_stack {
    u32 depth;
    struct frame frames[MAX_DEPTH];
};

struct call_time {
    u64 elapsed_ns;
    u64 self_ns;
    bool recursive;
};

ALWAYS_INLINE struct frame *shadow_stack_at(struct shadow_stack *stack, u32 index)
{
    FORGET_RANGE(index);
    return &stack->frames[index % MAX_DEPTH];
}

ALWAYS_INLINE struct frame *shadow_stack_top(struct shadow_stack *stack)
{
    return stack->depth ? shadow_stack_at(stack, stack->depth - 1) : 0;
}

/* Drops the calls that longjmp or an exception left below sp, and returns how many. */
ALWAYS_INLINE u32 shadow_stack_unwind(struct shadow_stack *stack, u64 sp)
{
    u32 dropped = 0;

    for (; dropped < MAX_DEPTH; dropped++) {
        struct frame *top = shadow_stack_top(stack);

        if (!top || top->sp >= sp)
            break;
        stack->depth--;
    }
    return dropped;
}

/* A loader or a shim is passing its call on to the same function in another library. */
ALWAYS_INLINE bool shadow_stack_is_forwarding(struct shadow_stack *stack, u16 function, u16 site)
{
    struct frame *top = shadow_stack_top(stack);

    return top && top->function == function && top->site != site;
}

/* Returns the new frame, for the caller to set its start, or null past MAX_DEPTH. */
ALWAYS_INLINE struct frame *shadow_stack_push(struct shadow_stack *stack, u16 function, u16 site,
                                              u64 sp)
{
    bool recursive = false;

    for (u32 i = 0; i < MAX_DEPTH && i < stack->depth && !recursive; i++)
        recursive = shadow_stack_at(stack, i)->function == function;
    if (stack->depth >= MAX_DEPTH)
        return 0;

    struct frame *frame = shadow_stack_at(stack, stack->depth++);

    *frame = (struct frame){.sp = sp, .function = function, .site = site, .recursive = recursive};
    return frame;
}

/* The frame that a return ends, or null if its entry was not seen. */
ALWAYS_INLINE struct frame *shadow_stack_returning(struct shadow_stack *stack, u16 site, u64 sp)
{
    struct frame *top = shadow_stack_top(stack);

    return top && top->sp == sp && top->site == site ? top : 0;
}

/* Ends the top call and charges its time to its caller. The stack must not be empty. */
ALWAYS_INLINE struct call_time shadow_stack_pop(struct shadow_stack *stack, u64 now_ns)
{
    struct frame *frame = shadow_stack_at(stack, --stack->depth);
    struct frame *caller = shadow_stack_top(stack);
    u64 elapsed_ns = now_ns - frame->start_ns;

    if (caller)
        caller->child_ns += elapsed_ns;
    return (struct call_time){elapsed_ns, elapsed_ns - frame->child_ns, frame->recursive};
}
