/*
 * Turns a moment in a function into the cheapest probes that see it exactly once. An instruction
 * that the kernel emulates is taken if one is near, and the values are followed there.
 */
#pragma once

#include "map_layouts.h"
#include "probe/flow.h"

struct point {
    struct code code; /* the probed instruction */
    uint8_t condition;
    bool stepped;   /* and not emulated */
    bool jumps_out; /* of an exit: the function returns from other code */
    struct place values[POINT_VALUES];
};

typedef struct place place_list[POINT_VALUES];

/*
 * Each appends to an array of struct point, and fails if the kernel would take no probe. The
 * values are given as they are just before the step runs.
 */
bool points_at_or_after(const struct flow *flow, const struct step *step, const place_list values,
                        GArray *points);
bool points_at_or_before(const struct flow *flow, const struct step *step, const place_list values,
                         GArray *points);

/* Every return, and every jump to code that is not in the flow. */
bool points_at_exits(const struct flow *flow, const place_list values, GArray *points);

/* Whether every call passes the point once, within a few quick instructions of the entry. */
bool point_is_in_opening(const struct flow *flow, const struct point *point);

/* The return of a function that runs straight to it through a few stepped instructions; or null. */
const struct step *instant_return(const struct flow *flow);

struct point point_on(const struct step *step, uint8_t condition, const place_list values);
