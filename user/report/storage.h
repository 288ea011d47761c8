/* Text files on disk, whatever their format. An error names the cause, but not the file. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Drops a byte order mark. Refuses a larger file, and by name one of a known other kind. */
bool storage_read(const char *path, size_t max_mib, GString *text, GError **error);

/* These two change nothing. */
bool storage_can_create_beside(const char *path, GError **error);
bool storage_can_replace(const char *path, GError **error);

/* Whole or not at all. A symbolic link is replaced, not followed. */
bool storage_replace(const char *path, const GString *content, GError **error);

/* Waits until no other process has its turn at the file. Negative on failure. */
int storage_begin_turn(const char *path, GError **error);
void storage_end_turn(const char *path, int turn);
