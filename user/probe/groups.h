/*
 * The probes that are in. A link comes out only whole, so those that may be throttled are kept in
 * small groups, and one is taken out by putting the rest of its group in again.
 */
#pragma once

#include "probe/links.h"
#include "probe/plan.h"

struct bpfprof_bpf;
struct groups;

struct groups *groups_new(const struct bpfprof_bpf *bpf, enum link_type type, pid_t pid,
                          bool may_throttle);

/* Removes the probes. With perf events this takes about 0.1 s for each. */
void groups_free(struct groups *groups);

/* Sets which programs are loaded, and how. */
void groups_prepare_programs(const struct bpfprof_bpf *bpf, enum link_type type,
                             bool for_functions);

/* Does nothing unless the first load has left that program out. */
bool groups_load_for_schedulers(struct groups *groups);

/* Takes an array of struct site. Returns 0 or a negative errno. */
int groups_attach(struct groups *groups, const struct object *object, const GArray *sites);

/* Takes out the probes of the subjects whose meters are off. */
void groups_throttle(struct groups *groups);

/* Soon clears the breakpoints from the children that the target has forked. */
void groups_sweep_children(struct groups *groups);

/* Takes out an object's probes, and waits until they are gone. */
void groups_remove(struct groups *groups, const struct object *object);

/*
 * After the thread that the probes were tied to has gone. Returns whether they had to be put in
 * again. A multi link goes on working, but no new one does until there is a main thread again.
 */
bool groups_move(struct groups *groups, pid_t thread, bool is_main_thread);

/* For other probes that are to stay as long. */
struct links *groups_spare_links(struct groups *groups);

/* Of all the probes, without waiting. */
void groups_begin_removal(struct groups *groups);

/* For programs that run only at the probed instruction, or only at the return. */
enum link_type one_ended(enum link_type type);
