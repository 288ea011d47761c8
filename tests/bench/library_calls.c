/* Calls functions of four libraries, each in a loop of its own. None of them calls another. */
#include <glib.h>
#include <jansson.h>
#include <sqlite3.h>
#include <zlib.h>

#include "timed.h"

static volatile long sink;
static long turns;

/* Through a pointer, so that the compiler keeps every call of a pure function. */
#define TIME_CALLS(function, ...)                                                                  \
    do {                                                                                           \
        __typeof__(function) *volatile pointer = function;                                         \
                                                                                                   \
        TIME_TURNS(#function, turns, sink = (long)pointer(__VA_ARGS__));                           \
    } while (0)

static const char text[] = "the quick brown fox jumps over the lazy dog";

static void call_zlib(void)
{
    TIME_CALLS(crc32_z, 0, (const Bytef *)text, sizeof(text));
    TIME_CALLS(adler32_z, 1, (const Bytef *)text, sizeof(text));
    TIME_CALLS(compressBound, turn);
}

static void call_sqlite(void)
{
    sqlite3 *database;
    sqlite3_stmt *query;

    REQUIRE(sqlite3_open(":memory:", &database) == SQLITE_OK);
    REQUIRE(sqlite3_prepare_v2(database, "select ?", -1, &query, NULL) == SQLITE_OK);
    TIME_CALLS(sqlite3_bind_double, query, 1, 0.5);
    REQUIRE(sqlite3_step(query) == SQLITE_ROW);
    TIME_CALLS(sqlite3_column_int, query, 0);
    TIME_CALLS(sqlite3_data_count, query);
    TIME_CALLS(sqlite3_complete, "select 1;");
    TIME_CALLS(sqlite3_strglob, "*fox*", text);
    TIME_CALLS(sqlite3_clear_bindings, query);
    sqlite3_finalize(query);
    sqlite3_close(database);
}

static void call_glib(void)
{
    g_autoptr(GHashTable) table = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) string = g_string_new(text);

    g_hash_table_add(table, table);
    TIME_CALLS(g_hash_table_contains, table, table);
    TIME_CALLS(g_str_hash, text);
    TIME_CALLS(g_utf8_strlen, text, -1);
    TIME_CALLS(g_ascii_strtoull, "12345", NULL, 10);
    TIME_CALLS(g_string_truncate, string, 3);
    TIME_CALLS(g_str_has_prefix, text, "the");
}

static void call_jansson(void)
{
    json_auto_t *object = json_pack("{s:i}", "key", 1);

    TIME_CALLS(json_object_get, object, "key");
    TIME_CALLS(json_object_size, object);
    TIME_CALLS(json_equal, object, json_true());
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    turns = number_in(argv[1]);
    await_go();
    do {
        call_zlib();
        call_sqlite();
        call_glib();
        call_jansson();
    } while (is_asked_again());
    return 0;
}
