/* A profile that is accepted converts to every format, compares, merges, and is saved readably. */
#include "fuzz.h"
#include "profile/merge.h"
#include "report/comparison.h"
#include "report/format.h"

static void show_in_every_way(const struct profile *profile)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GPtrArray) timings = timings_of(profile);
    g_autoptr(GPtrArray) changes = diff_timings(timings, timings);

    for (const struct format *const *format = formats; *format; format++)
        (*format)->render(profile, NULL, out, NULL);
    for (int view = VIEW_SUMMARY; view <= VIEW_TREE; view++)
        text_render(profile, &(struct view_options){.view = view}, out);
    comparison_render_text(&(struct comparison){"old", "new", changes, 0, 0}, out);
    g_assert(!strchr(out->str, '\033'));
}

static struct profile *saved_and_read(const struct profile *profile)
{
    g_autoptr(GString) saved = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    json_format.render(profile, NULL, saved, NULL);

    struct profile *copy = json_parse_profile(saved, &error);

    g_assert_no_error(error);
    return copy;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* Most changes of bytes only break the syntax, so half of the time a figure is changed instead. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    static const char *const odd[] = {
        "null", "0", "1", "2", "257", "4294967296", "9223372036854775807"};
    g_autoptr(GString) text = text_of(data, size);
    const char *colon = strchr(text->str + seed / 16 % (size + 1), ':');
    size_t length = colon ? strspn(colon + 1, "0123456789.nul") : 0;

    if (seed % 2 || !length)
        return LLVMFuzzerMutate(data, size, max_size);

    const gssize at = colon + 1 - text->str;

    g_string_insert(g_string_erase(text, at, (gssize)length), at, odd[seed % G_N_ELEMENTS(odd)]);
    memcpy(data, text->str, MIN(text->len, max_size));
    return MIN(text->len, max_size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) text = text_of(data, size);
    g_autoptr(GError) error = NULL;
    struct profile *profile = json_parse_profile(text, &error);

    g_assert(!profile != !error);
    if (!profile)
        return 0;
    show_in_every_way(profile);

    struct profile *other = saved_and_read(profile);
    struct merge *merge = merge_new();

    /* As another run, so that their rows meet. */
    other->pid = NOT_MEASURED;
    merge_add(merge, profile, NULL);
    merge_add(merge, other, NULL);

    g_autoptr(Profile) sum = merge_finish(merge);

    show_in_every_way(sum);
    profile_free(saved_and_read(sum));
    return 0;
}
