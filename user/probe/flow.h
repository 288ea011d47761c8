/* A function's instructions and jumps, with its cold parts and the functions that it tail-calls. */
#pragma once

#include "probe/decode.h"

enum step_kind {
    STEP_PLAIN,
    STEP_BRANCH, /* a conditional jump */
    STEP_JUMP,
    STEP_CALL,
    STEP_INDIRECT_CALL,
    STEP_INDIRECT_JUMP, /* out of the flow */
    STEP_SWITCH,        /* an indirect jump within it */
    STEP_RETURN,
    STEP_TRAP,
};

struct step {
    struct code code;
    uint64_t target; /* of a direct jump or call */
    enum step_kind kind;
    uint8_t condition; /* on which a branch is taken; 0 if it is not one of the flags */
    bool emulated, can_be_probed;
    bool in_function;             /* and not in a part that it jumps to */
    bool has_unknown_source;      /* a call, a switch or the unwinder may land here */
    const struct step *to;        /* where a direct jump lands, if that is in the flow */
    const struct step *source;    /* the first direct jump that lands here */
    const struct step *co_source; /* the next one with this jump's target */
};

struct flow {
    const struct object *object;
    const struct step *entry;
    struct step *steps; /* by address */
    guint count;
    bool opaque; /* some jump could land anywhere */
};

/* Null if any part can't be decoded. Without an object, no jump out of the code is followed. */
struct flow *flow_new(const struct object *object, struct code function);
void flow_free(struct flow *flow);

typedef struct flow Flow;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flow, flow_free)

#define FOR_EACH_STEP(name, flow)                                                                  \
    for (const struct step *(name) = (flow)->steps; (name) < (flow)->steps + (flow)->count;        \
         (name)++)

/* Null if no instruction starts there. */
const struct step *flow_step_at(const struct flow *flow, uint64_t address);

/* The step that this one runs on into, and the one that runs on into this one; or null. */
const struct step *flow_next(const struct flow *flow, const struct step *step);
const struct step *flow_previous(const struct flow *flow, const struct step *step);

/* Whether anything but the step before can lead here. */
bool flow_is_join(const struct flow *flow, const struct step *step);

/* To code that it does not hold, and that returns in its place. */
bool flow_has_jump_out(const struct flow *flow);
bool step_jumps_out(const struct step *step);

bool flow_can_reach(const struct flow *flow, const struct step *from, const struct step *to);

struct instruction step_instruction(const struct step *step);
