/* All the processes of a run, and the run's clock. */
#pragma once

#include "cli/descendants.h"
#include "target/child.h"

struct family {
    const struct options *options;
    struct child *command; /* null after an attach */
    GPtrArray *members;    /* those that the user named come first, and stay to the end */
    GPtrArray *ended;      /* the profiles of descendants that are members no more */
    struct descendants descendants;
    int64_t duration_ns; /* as of the last reading, or the end */
    uint64_t start_ns;   /* on the monotonic clock; 0 until counting begins */
    uint64_t paused_ns, paused_since_ns;
    bool is_paused;
    GThreadPool *remover; /* of tracers */
};

/* Loads the tracers. Nothing is probed yet. */
struct family *family_new(const struct options *options, struct child *command, GError **error);

/* Removes the probes, and waits until they are gone. */
void family_free(struct family *family);

/* The process that names the run. */
const struct member *family_head(const struct family *family);

/* Attaches, or lets the command run. */
bool family_begin(struct family *family, GError **error);

/* Appends a struct pollfd for each thing that family_tend() reacts to. */
void family_add_waits(const struct family *family, GArray *waits);

/* Returns false once the processes that the user named have ended. */
bool family_tend(struct family *family);

/* On OBJECT_WANTED_SIGNAL. */
void family_yield_files(struct family *family);

void family_set_paused(struct family *family, bool paused);

/* For a profile of the run so far. */
void family_take_reading(struct family *family);

/* After this no figure changes, and no process is held. */
void family_stop(struct family *family);

bool family_has_work(const struct family *family);
struct thread_totals family_progress(const struct family *family);
struct profile *family_profile(const struct family *family, GError **error);
