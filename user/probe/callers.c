#include "probe/callers.h"

#include "numbers.h"

#define CALL_OPCODE "\xe8"

GArray *find_calls(const struct object *object, const uint64_t *functions, size_t count)
{
    g_autoptr(GArray) segments = object_code(object);
    GArray *calls = g_array_new(false, false, sizeof(uint64_t));
    int32_t distance;

    for (guint i = 0; count && i < segments->len; i++) {
        struct code code = g_array_index(segments, struct code, i);

        for (uint64_t at = code.address; code_find(code, CALL_OPCODE, &at) &&
                                         code_read(code, at + 1, &distance, sizeof(distance));
             at++) {
            uint64_t target = at + CALL_LENGTH + distance;

            if (bsearch(&target, functions, count, sizeof(target), compare_u64))
                g_array_append_val(calls, at);
        }
    }
    return calls;
}
