/* What the files of the task schedulers plan with. */
#pragma once

#include "probe/points.h"
#include "runtime/runtime.h"

struct scheduler_plan {
    struct planning *planning;
    GArray *actions;
    GPtrArray *flows;
};

typedef struct scheduler_plan SchedulerPlan;
struct scheduler_plan scheduler_plan_new(struct planning *planning);
void scheduler_plan_clear(struct scheduler_plan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SchedulerPlan, scheduler_plan_clear)

/* One set of figures. A part is probed whole or not at all, since some of it would give wrong ones.
 */
struct scheduler_part {
    bool (*plan)(struct scheduler_plan *plan);
    unsigned measures;
    const char *code, *figures; /* for the sentence that says why they are unknown */
};

#define STEAL_PART(plan, measures)                                                                 \
    ((struct scheduler_part){plan, MEASURES_STEALS | (measures), "steal", "steals"})
#define TASK_PART(plan, measures)                                                                  \
    ((struct scheduler_part){plan, MEASURES_TASKS | (measures), "task", "tasks"})

/* Either may be left zero. Tasks with a span are planned only with --tasks. */
void plan_scheduler(struct planning *planning, struct scheduler_part steals,
                    struct scheduler_part tasks);

/* Whether a runtime that has this text among its constants is linked into the object unnamed. */
bool has_hidden_runtime(const struct object *object, const char *signature);

/* These keep the flow until the plan is done. Null if there is none or it can't be decoded. */
const struct flow *flow_of(struct scheduler_plan *plan, struct code function);
const struct flow *flow_at(struct scheduler_plan *plan, uint64_t address);
const struct flow *flow_named(struct scheduler_plan *plan, const char *name);

/* The flows of the functions that could be of the same library as an address, linked statically. */
GPtrArray *flows_around(struct scheduler_plan *plan, uint64_t address);

/* An action's first value is the stack pointer, unless it is given. A null flow fails. */
bool act_at_entry(struct scheduler_plan *plan, const struct flow *flow, struct action action);
bool act_at_exits(struct scheduler_plan *plan, const struct flow *flow, struct action action);
bool act_before(struct scheduler_plan *plan, const struct flow *flow, const struct step *step,
                struct action action);
bool act_after(struct scheduler_plan *plan, const struct flow *flow, const struct step *step,
               struct action action);
/* At the step, or later on the one way on from it. */
bool act_from(struct scheduler_plan *plan, const struct flow *flow, const struct step *step,
              struct action action);

/* On the jump that the zero flag of a test decides, if the flag is set; or if it is clear. */
bool act_if(struct scheduler_plan *plan, const struct flow *flow, const struct step *test,
            bool zero, struct action action);

/* That jump's way for one value of the flag; null if no such jump follows. */
const struct step *way_if(const struct flow *flow, const struct step *test, bool zero);

/* Acts at the entry, and ends at the exits what a wait, a fork or a beginning has opened. */
bool act_in_call(struct scheduler_plan *plan, const struct flow *flow, struct action action);

/* Around an indirect call that runs a task or a member of a team. */
bool act_around_call(struct scheduler_plan *plan, const struct flow *flow, const struct step *call,
                     struct action action);

/* Counts each compare-and-swap in a function. */
bool act_at_swaps(struct scheduler_plan *plan, const struct flow *flow);

struct scheduler_function {
    const char *name; /* a glob; it need not match */
    struct action action;
};

/* The table ends with a null name. */
bool act_in_functions(struct scheduler_plan *plan, const struct scheduler_function *table);

/* Versions of clang-format differ on braces in macros. */
/* clang-format off */

/* For the values of an action. */
#define VALUE(register) {1 + SAVED_##register, false, 0}
#define NUMBER(value) {0, false, value}
#define FRAME NUMBER(0)
#define FRAME_OF_NEXT_CALL {1 + SAVED_RSP, false, -8}

#define WAIT(what) {.kind = TASK_WAIT, .wait_for = WAIT_FOR_##what}
#define GAP(why) {.kind = TASK_GAP, .gap = GAP_##why}
/* clang-format on */

/* GCC's entry points for teams, which libomp has too. */
bool plan_gomp_teams(struct scheduler_plan *plan);
