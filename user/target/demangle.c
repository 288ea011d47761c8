#include "target/demangle.h"

#include <glib.h>
#include <setjmp.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* The demangler's stack use follows the input, and its output can be exponential in it. */
#define MAX_MANGLED_LENGTH 16384
#define MAX_DEMANGLED_LENGTH (1 << 20)

struct output {
    GString *text;
    jmp_buf too_long;
};

static void append(const char *piece, size_t length, void *context)
{
    struct output *output = context;

    g_string_append_len(output->text, piece, (gssize)length);
    if (output->text->len > MAX_DEMANGLED_LENGTH)
        longjmp(output->too_long, 1);
}

static bool demangle_into(struct output *output, const char *name, int options)
{
    if (setjmp(output->too_long))
        return false;
    /* Rust's older names are valid C++ ones too, with a hash added. */
    if ((name[1] == 'R' || strstr(name, "17h")) &&
        rust_demangle_callback(name, DMGL_NO_OPTS, append, output))
        return true;
    g_string_truncate(output->text, 0);
    return cplus_demangle_v3_callback(name, options, append, output);
}

bool is_mangled(const char *name)
{
    return g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R");
}

char *demangle(const char *name, bool with_parameters)
{
    struct output output = {.text = g_string_new(NULL)};
    /* The library's own limit would refuse any name over 1,024 characters. */
    int options = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT | (with_parameters ? DMGL_PARAMS : 0);

    if (!is_mangled(name) || strlen(name) > MAX_MANGLED_LENGTH ||
        !demangle_into(&output, name, options))
        g_string_assign(output.text, name);
    return g_string_free(output.text, false);
}
