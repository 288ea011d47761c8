/* An object's names: from its own tables, its separate debug file, and Go's table of functions. */
#pragma once

#include "target/object.h"

/* Addresses are the file's own, before the loader adds its bias. */
struct symbol {
    const char *name;
    uint64_t address;
    uint64_t size;
    bool is_function;
    bool is_resolver;     /* an IFUNC: the loader calls it to choose the real function */
    uint32_t name_length; /* spares a search most of its comparisons */
};

/* Defined functions and data, as struct symbol. The object keeps the array. */
const GArray *object_symbols(const struct object *object, enum symbol_set set);
const struct symbol *symbols_find(const GArray *symbols, const char *name);

/* An exported function or variable, or null. */
const struct symbol *object_export(const struct object *object, const char *name);

/* The function whose extent holds an address, or null. */
const struct symbol *object_symbol_at(const struct object *object, uint64_t address);

/* The bytes of a function. */
struct code symbol_code(const struct object *object, const struct symbol *symbol);

/* By the unwind tables, or else by its symbol. */
bool function_holding(const struct object *object, uint64_t address, struct code *function);
bool function_starting_at(const struct object *object, uint64_t address, struct code *function);

bool object_imports(const struct object *object, const char *name);

/* Appends the functions of a program built by Go 1.18 or later, stripped or not. */
void go_append_functions(const struct object *object, GArray *symbols);
struct code go_table(const struct object *object);
