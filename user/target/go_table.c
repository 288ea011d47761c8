/* Go's runtime needs its table of functions for tracebacks, so stripping leaves it in. */
#include "target/symbols.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

struct header {
    uint32_t magic, sizes;
    uint64_t functions, files, text, names, units, file_table, pc_table, function_table;
};

/* The first is an offset from the text. The second leads to a record that starts with another. */
struct pair {
    uint32_t entry, more;
};

struct code go_table(const struct object *object)
{
    struct code table = object_section(object, ".gopclntab");

    return table.size ? table : object_section(object, ".data.rel.ro.gopclntab");
}

void go_append_functions(const struct object *object, GArray *symbols)
{
    struct code table = go_table(object);
    struct header header;
    struct pair row[2], record;

    if (!code_read(table, table.address, &header, sizeof(header)) ||
        (header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20))
        return;

    uint64_t text = header.text ?: object_section(object, ".text").address;
    uint64_t rows = table.address + header.function_table;

    for (uint64_t i = 0;
         i < header.functions && code_read(table, rows + i * sizeof(*row), row, sizeof(row)) &&
         code_read(table, rows + row->more, &record, sizeof(record));
         i++) {
        struct symbol symbol = {object_string(object, table.address + header.names + record.more),
                                text + row->entry, row[1].entry - row->entry, .is_function = true};

        if (symbol.name)
            g_array_append_val(symbols, symbol);
    }
}
