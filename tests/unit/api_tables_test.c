/* The probe tables against the real headers: each slot must be the parameter that it is taken for.
 */
#include "runtime/gpu_api.h"
#include "unit.h"

static char *headers(void)
{
    char *text = NULL;

    assert_true(g_file_get_contents(API_HEADERS, &text, NULL, NULL));
    return text;
}

/* By slot. A dim3 takes two, and the larger structs go on the stack whole. */
static GPtrArray *parameters_by_slot(const char *list)
{
    GPtrArray *slots = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) parameters = g_regex_split_simple(",(?![^(]*\\))", list, 0, 0);

    g_ptr_array_add(slots, g_strdup(""));
    for (char **parameter = parameters; *parameter; parameter++) {
        if (g_regex_match_simple("\\b(hipPitchedPtr|hipExtent)\\s+\\w", *parameter, 0, 0))
            continue;
        g_ptr_array_add(slots, g_strdup(*parameter));
        if (g_regex_match_simple("\\bdim3\\s+\\w", *parameter, 0, 0))
            g_ptr_array_add(slots, g_strdup("second half"));
    }
    /* Only the 3D fills pass such structs, and always these two. */
    if (g_regex_match_simple("hipPitchedPtr\\s+\\w.*hipExtent", list, G_REGEX_DOTALL, 0)) {
        while (slots->len <= REGISTER_SLOTS + 4)
            g_ptr_array_add(slots, g_strdup(""));
        g_ptr_array_add(slots, g_strdup("size_t width"));
        g_ptr_array_add(slots, g_strdup("size_t height"));
        g_ptr_array_add(slots, g_strdup("size_t depth"));
    }
    return slots;
}

static void check_slot(const char *function, const GPtrArray *parameters, unsigned slot,
                       const char *pattern)
{
    if (slot && (slot >= parameters->len ||
                 !g_regex_match_simple(pattern, parameters->pdata[slot], G_REGEX_CASELESS, 0)))
        fail_msg("%s: slot %u is \"%s\", not %s", function, slot,
                 slot < parameters->len ? (char *)parameters->pdata[slot] : "missing", pattern);
}

static void check_call(const char *name, const struct api_call *call, const GPtrArray *parameters)
{
    bool command =
        call->role == ROLE_LAUNCH || call->role == ROLE_TRANSFER || call->role == ROLE_ENQUEUE;
    bool handles = call->api == API_OPENCL && !call->addresses;

    check_slot(name, parameters, call->queue, "cl_command_queue|hipStream_t");
    check_slot(name, parameters, call->out,
               command ? "(?<!const )cl_event\\s*\\*\\s*event" : "\\*");
    check_slot(name, parameters, call->error, "errcode_ret");
    check_slot(name, parameters, call->context, "cl_context");
    check_slot(name, parameters, call->blocking, "cl_bool");
    check_slot(name, parameters, call->direction, "hipMemcpyKind");
    check_slot(name, parameters, call->image, "cl_mem\\s+\\w*image");
    check_slot(name, parameters, call->source,
               handles ? "cl_mem\\s+(src_)?buffer|cl_device_id" : "src");
    check_slot(name, parameters, call->destination, handles ? "cl_mem\\s+(dst_)?buffer" : "dst");
    check_slot(name, parameters, call->geometry,
               "work_dim|dim3\\s+(grid|numBlocks)|gridDimX|launchParamsList");
    check_slot(name, parameters, call->size,
               call->region     ? "region"
               : call->geometry ? "shared"
                                : "\\s(\\w*size\\w*|count|width|height|num_devices)\\b");
    if (call->role == ROLE_TRANSFER)
        check_slot(name, parameters, call->detail, "height");
    if (call->role == ROLE_LAUNCH)
        check_slot(name, parameters, call->subject,
                   "cl_kernel|hipFunction_t|hipGraphExec_t|void\\s*\\*\\s*f");
    if (call->role == ROLE_CREATE && call->detail)
        check_slot(name, parameters, call->detail, "name|image_format|properties|\\*\\s*pitch");
    for (size_t i = 0; i < sizeof(call->slots); i++)
        check_slot(name, parameters, call->slots[i], ".");
}

static void every_declared_function_agrees_with_its_row(void **state)
{
    g_autofree char *text = headers();
    g_autoptr(GRegex) declaration = g_regex_new(
        "(\\w+\\s*\\*?)\\s*\\b((?:cl|hip)[A-Z]\\w*)\\s*\\(((?:[^();#]|\\([^()]*\\))*)\\)[^;{#]*;",
        0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int with_roles = 0;

    for (g_regex_match(declaration, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        const char *type = g_strstrip(parts[1]), *name = parts[2];
        struct api_call call = gpu_api_meaning(name[0] == 'c' ? &opencl_table : &hip_table, name);
        g_autoptr(GPtrArray) parameters = parameters_by_slot(parts[3]);
        bool returns_status = g_str_equal(type, "cl_int") || g_str_equal(type, "hipError_t");

        if (g_str_equal(type, "return"))
            continue;
        if (call.result != RESULT_NONE && returns_status != (call.result == RESULT_STATUS))
            fail_msg("%s returns %s", name, type);
        check_call(name, &call, parameters);
        with_roles += call.role != ROLE_NONE;
    }
    assert_true(with_roles > 200);
}

static void every_status_has_the_headers_value(void **state)
{
    const struct status_name *const lists[] = {opencl_statuses, hip_statuses};
    g_autofree char *text = headers();

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (const struct status_name *known = lists[i]; known->name; known++) {
            g_autofree char *pattern =
                g_strdup_printf("\\b%s\\s+(=\\s*)?%d\\b", known->name, known->status);

            if (!g_regex_match_simple(pattern, text, 0, 0))
                fail_msg("%s is not %d", known->name, known->status);
        }
    }
}

RUN_TESTS(TEST(every_declared_function_agrees_with_its_row),
          TEST(every_status_has_the_headers_value))
