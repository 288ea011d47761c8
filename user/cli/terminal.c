#include "cli/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "report/units.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define LEAVE_LAST_ROW "\033D\033M" /* down, scrolling if need be, and up again */
#define SCROLL_UP_TO_ROW "\033[1;%dr"
#define SCROLL_ALL_ROWS "\033[r"
#define CLEAR_ROW "\033[%d;1H\033[K"

static int status_row;

void say(const char *format, ...)
{
    va_list args;

    va_start(args, format);

    g_autofree char *raw = g_strdup_vprintf(format, args);
    g_autofree char *text = printable(raw);

    va_end(args);
    fprintf(stderr, "bpfprof: %s\n", text);
}

void say_once(const char *format, ...)
{
    static GHashTable *said;
    va_list args;

    va_start(args, format);

    char *text = g_strdup_vprintf(format, args);

    va_end(args);
    if (!said)
        said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_hash_table_add(said, text))
        say("%s", text);
}

int say_error(const GError *error)
{
    say("%s", error->message);
    return EXIT_FAILURE;
}

bool status_line_is_possible(void)
{
    return tcgetpgrp(STDERR_FILENO) == getpgrp() && g_strcmp0(getenv("TERM"), "dumb") != 0;
}

/* A row of its own, outside the scrolling region, since a started command shares the terminal. */
void status_line_show(const char *text)
{
    struct winsize size = {0};

    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    status_row = size.ws_row ?: 24;
    fprintf(stderr, LEAVE_LAST_ROW SAVE_CURSOR SCROLL_UP_TO_ROW CLEAR_ROW "%.*s" RESTORE_CURSOR,
            status_row - 1, status_row, (size.ws_col ?: 80) - 1, text);
}

void status_line_hide(void)
{
    if (status_row)
        fprintf(stderr, SAVE_CURSOR SCROLL_ALL_ROWS CLEAR_ROW RESTORE_CURSOR, status_row);
    status_row = 0;
}
