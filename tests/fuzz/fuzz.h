/* Each .c file here is one libFuzzer target. A broken promise aborts, as a sanitizer's find does.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline GString *text_of(const uint8_t *data, size_t size)
{
    return g_string_new_len((const char *)data, (gssize)size);
}
