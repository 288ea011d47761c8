/* Finds the descendants that may need a tracer: see bpf/scout.bpf.c. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "family_layouts.h"

struct scout;

struct scout *scout_new(const char *const *runtime_markers, bool may_hold, GError **error);
void scout_free(struct scout *scout);

void scout_mark(const struct scout *scout, pid_t pid, enum mark mark);

/* Begins to watch the marked processes' descendants. Those that exist make news at once. */
void scout_begin(const struct scout *scout);

/* No hold begins after this and a grace period. */
void scout_stop_holding(const struct scout *scout);

bool scout_has_seen_descendants(const struct scout *scout);

/* Readable when there is news. */
int scout_news_fd(const struct scout *scout);

/* An array of struct descendant_news. */
GArray *scout_take_news(struct scout *scout);

/* 0 if the file has not been judged. */
enum file_verdict scout_verdict(const struct scout *scout, const struct file_identity *file);
void scout_judge(const struct scout *scout, const struct file_identity *file,
                 enum file_verdict verdict);

/* How often a full table or buffer has hidden a process. */
int64_t scout_losses(const struct scout *scout);

/* Forked with probed code, and never told of, because the forks before them had all called exec. */
int64_t scout_untold_forks(const struct scout *scout);
