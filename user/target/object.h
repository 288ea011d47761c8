/* One ELF file that the target has mapped. Its content is untrusted. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct object {
    char *path; /* as the target sees it; for messages only */
    int fd;
    struct Elf *elf;
};

/* Addresses are the file's own, before the loader adds its bias. */
struct symbol {
    const char *name;
    uint64_t address;
    uint64_t size;
    bool is_function;
};

struct code {
    const uint8_t *bytes;
    uint64_t address;
    size_t size;
};

enum symbol_set {
    SYMBOLS_EXPORTED,
    SYMBOLS_ALL,
};

/* Takes the descriptor. Returns null unless the file is x86-64 ELF. */
struct object *object_new(int fd, const char *path);
void object_free(struct object *object);

/* Defined functions and data, as struct symbol. The names live as long as the object. */
GArray *object_symbols(const struct object *object, enum symbol_set set);
const struct symbol *symbols_find(const GArray *symbols, const char *name);

/* The file's bytes from an address to the end of its segment; size 0 if there are none. */
struct code object_bytes(const struct object *object, uint64_t address);
/* The executable segments, as struct code. */
GArray *object_code(const struct object *object);
const char *object_string(const struct object *object, uint64_t address);
uint64_t object_file_offset(const struct object *object, const uint8_t *bytes);

/* What the loader added to the file's addresses, from one of its executable mappings. */
bool object_bias(const struct object *object, uint64_t start, uint64_t offset, uint64_t *bias);

/* An address at or before the given one where the unwind tables show that an instruction starts. */
bool object_known_boundary(const struct object *object, uint64_t address, uint64_t *boundary);

/* Moves *at forward to the next occurrence of some bytes, none of which is zero. */
bool code_find(struct code code, const char *bytes, uint64_t *at);
