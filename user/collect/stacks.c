#include "collect/stacks.h"

#include <errno.h>

#include "profile/schema.h"
#include "target/unwind.h"

#define MAX_DISTINCT_STACKS 65536

/* The start of a key; the return addresses follow. */
struct stack_identity {
    uint32_t image;
    uint16_t function;
    uint16_t truncated;
};

struct stacks {
    struct unwinder *unwinder;
    GHashTable *counts;
};

struct stacks *stacks_new(const struct process *process)
{
    struct stacks *stacks = g_new(struct stacks, 1);

    stacks->unwinder = unwinder_new(process);
    stacks->counts =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    return stacks;
}

void stacks_free(struct stacks *stacks)
{
    unwinder_free(stacks->unwinder);
    g_hash_table_unref(stacks->counts);
    g_free(stacks);
}

int stacks_add(void *context, void *data, size_t size G_GNUC_UNUSED)
{
    const struct stack_sample *sample = data;
    struct stacks *stacks = context;
    struct stack_copy copy = {sample->image,
                              sample->sp,
                              (const uint64_t *)sample->callee_saved,
                              {(const uint8_t *)(sample + 1),
                               sample->sp - sample->sp % STACK_PAGE_SIZE,
                               (size_t)sample->pages * STACK_PAGE_SIZE}};
    struct {
        struct stack_identity identity;
        uint64_t addresses[MAX_NATIVE_FRAMES];
    } key;
    bool whole;
    size_t depth = unwind(stacks->unwinder, &copy, key.addresses, &whole);

    key.identity = (struct stack_identity){sample->image, sample->function, !whole};

    GBytes *bytes = g_bytes_new(&key, sizeof(key.identity) + depth * sizeof(uint64_t));
    size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(stacks->counts, bytes));

    /* Past the limit, a new stack is counted without its frames. */
    if (!count && g_hash_table_size(stacks->counts) >= MAX_DISTINCT_STACKS) {
        g_bytes_unref(bytes);
        key.identity.truncated = true;
        bytes = g_bytes_new(&key, sizeof(key.identity));
        count = GPOINTER_TO_SIZE(g_hash_table_lookup(stacks->counts, bytes));
    }
    g_hash_table_insert(stacks->counts, bytes, GSIZE_TO_POINTER(count + 1));
    /* Returning to the event loop now and then keeps a flood from hiding Ctrl-C. */
    return count % 1024 == 1023 ? -EAGAIN : 0;
}

void stacks_collect(const struct stacks *stacks, const struct catalog *catalog, struct names *names,
                    struct profile *profile)
{
    GHashTableIter each;
    void *key, *count;

    for (g_hash_table_iter_init(&each, stacks->counts);
         g_hash_table_iter_next(&each, &key, &count);) {
        size_t size;
        const struct stack_identity *identity = g_bytes_get_data(key, &size);
        const uint64_t *addresses = (const uint64_t *)(identity + 1);
        size_t depth = (size - sizeof(*identity)) / sizeof(*addresses);
        struct stack_row *row = record_append(profile->stacks, &stack_schema);

        row->function =
            g_strdup(((struct function *)catalog->functions->pdata[identity->function])->name);
        row->count = (int64_t)GPOINTER_TO_SIZE(count);
        row->truncated = identity->truncated;
        row->depth = row->truncated ? NOT_MEASURED : (int64_t)depth;
        for (size_t i = 0; i < depth; i++) {
            struct code_location caller = name_of_caller(names, identity->image, addresses[i]);

            *(struct frame_row *)record_append(row->frames, &frame_schema) = (struct frame_row){
                g_strdup(caller.name), g_strdup(caller.object), (int64_t)caller.address};
        }
    }
}
