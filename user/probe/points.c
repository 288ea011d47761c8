#include "probe/points.h"

#include "probe/values.h"

/* So few instructions take no time that a probe could measure. */
#define MAX_DISTANCE 24
#define MAX_POINTS_FOR_ONE 16
#define STACK_GUARD_OFFSET 0x28

struct point point_on(const struct step *step, uint8_t condition, const place_list values)
{
    struct point point = {step->code, condition, !step->emulated, false, {{0}}};

    memcpy(point.values, values, sizeof(point.values));
    return point;
}

static void add_point(GArray *points, const struct step *step, uint8_t condition,
                      const place_list values)
{
    struct point point = point_on(step, condition, values);

    g_array_append_val(points, point);
}

static bool is_quick(const struct instruction *instruction)
{
    return !instruction_transfers_control(instruction) && !instruction_is(instruction, PAUSE) &&
           !(instruction->info.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE |
                                             ZYDIS_ATTRIB_HAS_REPNE | ZYDIS_ATTRIB_HAS_LOCK));
}

bool points_at_or_after(const struct flow *flow, const struct step *step, const place_list values,
                        GArray *points)
{
    struct holders holders[POINT_VALUES];
    struct point best = {0};
    place_list here;

    for (int i = 0; i < POINT_VALUES; i++)
        holders[i] = (struct holders){1, {values[i]}};
    for (int distance = 0; distance < MAX_DISTANCE; distance++) {
        struct instruction instruction = step_instruction(step);
        /* An instruction that takes no probe is passed even if it is slow. */
        bool goes_on = !step->emulated && (is_quick(&instruction) || !step->can_be_probed);

        for (int i = 0; i < POINT_VALUES; i++) {
            here[i] = holders[i].places[0];
            goes_on &= follow_forwards(&instruction, &holders[i]);
        }
        if (step->can_be_probed && (step->emulated || !best.code.size))
            best = point_on(step, 0, here);
        step = step->kind == STEP_PLAIN ? flow_next(flow, step) : NULL;
        if (!goes_on || !step || flow_is_join(flow, step))
            break;
    }
    if (best.code.size)
        g_array_append_val(points, best);
    return best.code.size;
}

struct retreat {
    const struct flow *flow;
    GArray *points;
    bool avoid_loops;
};

/* Its other way calls a function that does not return, so what follows that call is no loop. */
static bool checks_stack_guard(const struct flow *flow, const struct step *branch)
{
    const struct step *test = flow_previous(flow, branch);

    if (!test)
        return false;

    struct instruction instruction = step_instruction(test);

    for (int i = 0; i < 2; i++)
        if (operand_is_field(&instruction.operands[i], STACK_GUARD_OFFSET) &&
            instruction.operands[i].mem.segment == ZYDIS_REGISTER_FS)
            return true;
    return false;
}

/* A branch is probed whichever way it goes, so one in a loop would cost a trap on every turn. */
static bool add_edge(const struct retreat *retreat, const struct step *jump, bool taken,
                     const place_list values)
{
    const struct step *other_way = taken ? flow_next(retreat->flow, jump) : jump->to;

    if (!jump->emulated || (jump->kind == STEP_BRANCH && retreat->avoid_loops && other_way &&
                            !checks_stack_guard(retreat->flow, jump) &&
                            flow_can_reach(retreat->flow, other_way, jump)))
        return false;
    add_point(retreat->points, jump, jump->condition ^ (taken ? 0 : 1), values);
    return true;
}

static bool is_padding(const struct flow *flow, const struct step *step)
{
    for (; step; step = flow_previous(flow, step)) {
        struct instruction instruction = step_instruction(step);

        if (flow_is_join(flow, step) || !instruction_is(&instruction, NOP))
            return false;
    }
    return true;
}

/* Adds a probe for every way into the step. */
static bool add_ways_in(const struct retreat *retreat, const struct step *step,
                        const place_list values)
{
    const struct flow *flow = retreat->flow;
    place_list here;

    memcpy(here, values, sizeof(here));
    for (int distance = 0; distance < MAX_DISTANCE; distance++) {
        const struct step *before = flow_previous(flow, step);

        /* With no way in that can be seen, it is the unwinder that comes here. */
        if (flow->opaque || step->has_unknown_source || (!before && !step->source))
            return false;
        for (const struct step *jump = step->source; jump; jump = jump->co_source)
            if (!add_edge(retreat, jump, true, here))
                return false;
        if (!before || (step->source && is_padding(flow, before)))
            return true;
        if (before->kind == STEP_BRANCH)
            return add_edge(retreat, before, false, here);

        struct instruction instruction = step_instruction(before);

        if (!is_quick(&instruction))
            return false;
        for (int i = 0; i < POINT_VALUES; i++)
            if (!follow_backwards(&instruction, &here[i]))
                return false;
        if (before->emulated) {
            add_point(retreat->points, before, 0, here);
            return true;
        }
        step = before;
    }
    return false;
}

static bool retreat_from(const struct retreat *retreat, const struct step *step,
                         const place_list values)
{
    guint count = retreat->points->len;

    if (!step->emulated && add_ways_in(retreat, step, values) &&
        retreat->points->len - count <= MAX_POINTS_FOR_ONE)
        return true;
    g_array_set_size(retreat->points, count);
    add_point(retreat->points, step, 0, values);
    return step->can_be_probed;
}

bool points_at_or_before(const struct flow *flow, const struct step *step, const place_list values,
                         GArray *points)
{
    return retreat_from(&(struct retreat){flow, points, false}, step, values);
}

bool points_at_exits(const struct flow *flow, const place_list values, GArray *points)
{
    FOR_EACH_STEP(step, flow) {
        guint first = points->len;

        if (step->kind == STEP_RETURN || step->kind == STEP_INDIRECT_JUMP) {
            if (!retreat_from(&(struct retreat){flow, points, true}, step, values))
                return false;
        } else if (step_jumps_out(step)) {
            if (!step->can_be_probed || (step->kind == STEP_BRANCH && !step->condition))
                return false;
            add_point(points, step, step->condition, values);
        }
        for (; first < points->len; first++)
            g_array_index(points, struct point, first).jumps_out = step_jumps_out(step);
    }
    return true;
}

/* The last step that every call comes to at once, and once only. */
static const struct step *end_of_opening(const struct flow *flow)
{
    const struct step *step = flow->entry;

    for (int distance = 1; distance < MAX_DISTANCE && step->kind == STEP_PLAIN; distance++) {
        struct instruction instruction = step_instruction(step);
        const struct step *next = flow_next(flow, step);

        if (!is_quick(&instruction) || !next || flow_is_join(flow, next))
            break;
        step = next;
    }
    return step;
}

bool point_is_in_opening(const struct flow *flow, const struct point *point)
{
    return point->code.address >= flow->entry->code.address &&
           point->code.address <= end_of_opening(flow)->code.address;
}

const struct step *instant_return(const struct flow *flow)
{
    const struct step *last = end_of_opening(flow);

    for (const struct step *step = flow->entry; step <= last; step++)
        if (step->emulated)
            return NULL;
    return last->kind == STEP_RETURN && last->can_be_probed ? last : NULL;
}
