/* What the kernel and this process's privileges allow. Nothing here loads a probe. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum grade {
    GRADE_OK,
    GRADE_LIMITED, /* some runs fail */
    GRADE_FAILED,  /* all do */
};

struct check {
    const char *subject;
    /* Appends what it found and, unless all is well, how to mend it. */
    enum grade (*run)(GString *text);
};

/* Ends with a null subject. */
extern const struct check readiness_checks[];

/* Fails with the first check that rules out profiling. */
bool readiness_require(GError **error);
