#include "target/unwind_tables.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdlib.h>

#define DWARF_RSP 7

/* libdw has no call for a function's bounds. This is the form of index that every linker writes. */
struct index_header {
    uint8_t version, frames_encoding, count_encoding, table_encoding;
    int32_t frames;
    uint32_t count;
};

struct index_row {
    int32_t function, description; /* from the header */
};

struct description {
    uint32_t length, common_part;
    int32_t function; /* from this field */
    uint32_t size;
};

static uint32_t read_index(const struct object *object, struct code *index)
{
    struct index_header header;
    GElf_Phdr segment;

    for (int i = 0; gelf_getphdr(object->elf, i, &segment); i++) {
        if (segment.p_type != PT_GNU_EH_FRAME)
            continue;
        *index = object_bytes(object, segment.p_vaddr);
        if (code_read(*index, index->address, &header, sizeof(header)) &&
            header.count_encoding == DW_EH_PE_udata4 &&
            header.table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4))
            return MIN(header.count, (index->size - sizeof(header)) / sizeof(struct index_row));
    }
    return 0;
}

static struct index_row row_at(struct code index, uint32_t number)
{
    struct index_row row;

    memcpy(&row, index.bytes + sizeof(struct index_header) + number * sizeof(row), sizeof(row));
    return row;
}

static struct code function_of(const struct object *object, struct code index, uint32_t number)
{
    struct index_row row = row_at(index, number);
    struct code function = object_bytes(object, index.address + row.function);
    uint64_t at = index.address + row.description;
    struct description description = {0};

    code_read(object_bytes(object, at), at, &description, sizeof(description));
    /* They disagree if the description has another encoding. */
    if (at + offsetof(struct description, function) + description.function != function.address)
        description.size = 0;
    function.size = MIN(function.size, description.size);
    return function;
}

bool unwind_function_from(const struct object *object, uint64_t address, struct code *function)
{
    struct code index;
    uint32_t count = read_index(object, &index), low = 0, high = count;

    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;

        *(index.address + row_at(index, middle).function <= address ? &low : &high) = middle;
    }
    for (; low < count; low++) {
        *function = function_of(object, index, low);
        if (function->size && function->address + function->size > address)
            return true;
    }
    return false;
}

bool unwind_function_at(const struct object *object, uint64_t address, struct code *function)
{
    return unwind_function_from(object, address, function) && function->address <= address;
}

bool unwind_has_frame_at(const struct object *object, uint64_t address)
{
    Dwarf_Frame *row = NULL;
    Dwarf_Op *rule;
    size_t steps = 0;

    if (!object->cache->unwind_tables)
        object->cache->unwind_tables = dwarf_getcfi_elf(object->elf);

    bool has_frame = dwarf_cfi_addrframe(object->cache->unwind_tables, address, &row) == 0 &&
                     dwarf_frame_cfa(row, &rule, &steps) == 0 && steps == 1 &&
                     rule->atom == DW_OP_bregx &&
                     (rule->number != DWARF_RSP || rule->number2 != sizeof(uint64_t));

    free(row);
    return has_frame;
}
