/* Names for what the maps know by hash, handle or address. They live as long as the struct. */
#pragma once

#include "agent/rows.h"
#include "runtime/discovery.h"

struct names;

struct names *names_new(const struct discovery *discovery, const struct agent_rows *agent_rows);
void names_free(struct names *names);

/* A name that the BPF side copied. */
const char *name_by_hash(struct names *names, uint64_t hash);

/* A kernel's name or a transfer's kind. Tells if it could only give a handle. */
const char *name_of_work(struct names *names, const struct work_key *key, bool *is_handle);

/* Null if the device is unknown. */
const char *name_of_device(struct names *names, const struct work_key *key);

struct code_location {
    const char *name;   /* "function+0x1f", else "file+0x1234", else the address */
    const char *object; /* null outside every file */
    uint64_t address;   /* in that file */
};

struct code_location name_of_caller(struct names *names, uint32_t image, uint64_t return_address);
