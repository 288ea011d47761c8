/* One ELF file that the target has mapped. Its content is untrusted. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

enum symbol_set {
    SYMBOLS_EXPORTED,
    SYMBOLS_ALL,
    SYMBOL_SETS,
};

/* What is read only when it is first needed. */
struct object_cache {
    GArray *symbols[SYMBOL_SETS];
    GPtrArray *functions_by_address;
    struct object *debug_file;
    struct Dwarf_CFI_s *unwind_tables;
};

struct object {
    char *path; /* as the target sees it; for messages only */
    int fd;
    int root; /* the target's root folder, which the process owns; or negative */
    struct Elf *elf;
    struct object_cache *cache;
    struct stat as_opened;
};

/* Comes when someone waits to write to a reserved object. It is ignored by default. */
#define OBJECT_WANTED_SIGNAL SIGURG

/* Addresses are the file's own, before the loader adds its bias. */
struct code {
    const uint8_t *bytes;
    uint64_t address;
    size_t size;
};

/* Takes the descriptor. Returns null unless the file is x86-64 ELF. */
struct object *object_new(int fd, const char *path);
void object_free(struct object *object);

/* Gives back the memory of what has been read. It is read again when needed. */
void object_drop_pages(const struct object *object);

bool object_was_rewritten(const struct object *object);

/*
 * Makes anyone who opens the file for writing wait until it is released, where the file system
 * allows. The kernel would put a probe into the new content too, in the middle of an instruction.
 */
void object_reserve(const struct object *object);
void object_release(const struct object *object);
bool object_is_reserved(const struct object *object);

/* The file's bytes from an address to the end of its segment; size 0 if there are none. */
struct code object_bytes(const struct object *object, uint64_t address);
/* The executable segments, as struct code. */
GArray *object_code(const struct object *object);
struct code object_section(const struct object *object, const char *name);
/* Whether the constant data holds a text. */
bool object_mentions(const struct object *object, const char *text);
/* A program, and not a library. */
bool object_is_program(const struct object *object);
const char *object_string(const struct object *object, uint64_t address);
uint64_t object_file_offset(const struct object *object, const uint8_t *bytes);

/* What the loader added to the file's addresses, from one of its executable mappings. */
bool object_bias(const struct object *object, uint64_t start, uint64_t offset, uint64_t *bias);

/* Copies out of the code; fails if any byte is outside it. */
bool code_read(struct code code, uint64_t address, void *into, size_t size);

/* Moves *at forward to the next occurrence of some bytes, none of which is zero. */
bool code_find(struct code code, const char *bytes, uint64_t *at);
