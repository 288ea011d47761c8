/* What the user asked to have probed, beyond what is found unasked. */
#pragma once

#include "scheduler_layouts.h"
#include "target/patterns.h"

enum custom_role {
    CUSTOM_STEAL,
    CUSTOM_SPAWN,
    CUSTOM_RUN,
    CUSTOM_SYNC,
    CUSTOM_ROLES,
};

/* Arguments count from 1; 0 is none. */
struct custom_function {
    struct pattern *pattern; /* null if it was not named */
    int task_argument;
    int group_argument;
};

struct wishes {
    GPtrArray *functions, *exclusions; /* struct pattern */
    struct pattern *tick;
    int64_t tick_budget_ns; /* 0 for none */
    bool tasks, exact, agent, timeline;
    struct custom_function custom[CUSTOM_ROLES];
    struct steal_rule stolen_if;
};

/* "NAME", "NAME@2" or "NAME@2,1", as far as the role has a task and a group. */
bool custom_function_parse(const char *text, enum custom_role role,
                           struct custom_function *function);

/* "ptr!=0", "bool==1", "int>=0" */
bool steal_rule_parse(const char *text, struct steal_rule *rule);

#define STOLEN_IF_NOT_NULL ((struct steal_rule){.if_less = true, .if_greater = true})
