/* Takes any bytes for a program's Go table, and for its unwind tables. */
#include "fuzz.h"
#include "planning.h"
#include "target/unwind_tables.h"

static void check_inside(struct code part, struct code whole)
{
    g_assert(!part.size ||
             (part.bytes >= whole.bytes && part.bytes + part.size <= whole.bytes + whole.size));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree struct file *file = file_around(data, size, PT_GNU_EH_FRAME);
    struct object *object = object_in((char *)file, sizeof(*file) + size);
    const struct code whole = object_bytes(object, ADDRESS);
    const GArray *symbols = object_symbols(object, SYMBOLS_ALL);
    struct code function;

    for (guint i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);

        check_inside((struct code){(const uint8_t *)symbol->name, 0, strlen(symbol->name) + 1},
                     whole);
        check_inside(symbol_code(object, symbol), whole);
    }
    for (uint64_t at = ADDRESS + 1; at < ADDRESS + size; at += 16) {
        if (function_holding(object, at, &function))
            check_inside(function, whole);
        unwind_has_frame_at(object, at);
    }
    object_free(object);
    return 0;
}
