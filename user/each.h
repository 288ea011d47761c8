/* A loop over a GPtrArray of structs. */
#pragma once

/* Declares a pointer to each row of a list in turn. NOLINTBEGIN(bugprone-macro-parentheses) */
/* clang-format off */
#define FOR_EACH_ROW(type, name, list)                                                             \
    for (struct type *name, **name##_at = (struct type **)(list)->pdata;                           \
         name##_at - (struct type **)(list)->pdata < (list)->len && (name = *name##_at);           \
         name##_at++)
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */
