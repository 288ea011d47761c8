/* What the reader of .perf accepts can be folded into, and the result reads back unchanged. */
#include "fuzz.h"
#include "report/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) old = text_of(data, size);
    g_autoptr(GString) folded = g_string_new(NULL);
    g_autoptr(GString) again = g_string_new(NULL);
    g_autoptr(Profile) run = profile_new();
    g_autoptr(GError) error = NULL;

    run->duration_ns = 1234567;
    if (!perf_format.render(run, old, folded, &error)) {
        g_assert(error);
        return 0;
    }
    run->duration_ns = NOT_MEASURED;
    g_assert(perf_format.render(run, folded, again, NULL));
    g_assert(g_string_equal(folded, again));

    g_autoptr(GPtrArray) before = perf_parse_timings(old, NULL) ?: timings_new();
    g_autoptr(GPtrArray) after = perf_parse_timings(folded, NULL);

    g_assert(after->len == before->len || after->len == before->len + 1);
    perf_spell_alike(before, after);
    g_ptr_array_unref(diff_timings(before, after));
    return 0;
}
