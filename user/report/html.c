/* One page that needs no other file and no network. */
#include "report/html.h"

#include "report/format.h"
#include "report/view.h"

#define FILE_OF(name) ".incbin \"user/report/page/" name "\"\n"
#define EMBED(name, files)                                                                         \
    __asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection");                    \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(page_html, FILE_OF("page.html"));
EMBED(page_css, FILE_OF("page.css"));
EMBED(page_js, FILE_OF("base.js") FILE_OF("charts.js") FILE_OF("tables.js") FILE_OF("calls.js")
                   FILE_OF("timeline.js") FILE_OF("main.js"));

void append_markup(GString *out, const char *format, ...)
{
    va_list args;

    va_start(args, format);

    g_autofree char *markup = g_markup_vprintf_escaped(format, args);

    va_end(args);
    g_string_append(out, markup);
}

/* The page's policy lets no script run but the one with this hash. */
static void append_script_hash(GString *out)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize length = sizeof(digest);

    g_checksum_update(checksum, (const guchar *)page_js, -1);
    g_checksum_get_digest(checksum, digest, &length);

    g_autofree char *text = g_base64_encode(digest, length);

    g_string_append(out, text);
}

static void fill_slot(GString *out, const char *slot, const struct page *page)
{
    if (g_str_equal(slot, "title"))
        append_markup(out, "%s", page->title);
    else if (g_str_equal(slot, "style"))
        g_string_append(out, page_css);
    else if (g_str_equal(slot, "script"))
        g_string_append(out, page_js);
    else if (g_str_equal(slot, "script_hash"))
        append_script_hash(out);
    else if (g_str_equal(slot, "data"))
        html_append_data(out, page);
    else if (g_str_equal(slot, "headlines"))
        for (char **headline = page->headlines; *headline; headline++)
            append_markup(out, "<li>%s</li>\n", *headline);
    else if (page->profile)
        html_append_overview(out, page->profile);
}

void html_append_page(GString *out, const struct page *page)
{
    /* Markup and the names of its slots, by turns. */
    g_auto(GStrv) parts = g_regex_split_simple("\\{\\{(\\w+)}}", page_html, 0, 0);

    for (int i = 0; parts[i]; i++) {
        if (i % 2)
            fill_slot(out, parts[i], page);
        else
            g_string_append(out, parts[i]);
    }
}

static bool render_html(const struct profile *profile, const GString *old G_GNUC_UNUSED,
                        GString *out, GError **error G_GNUC_UNUSED)
{
    g_autofree char *title = view_title(profile);
    g_auto(GStrv) headlines = view_headlines(profile);
    g_autoptr(GPtrArray) tables = view_tables(profile, &(struct view_options){0});

    html_append_page(out, &(struct page){title, headlines, tables, profile});
    return true;
}

const struct format html_format = {".html", false, render_html};
