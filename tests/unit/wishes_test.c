#include "runtime/wishes.h"
#include "unit.h"

static bool matches(const char *text, const char *path, const char *symbol)
{
    struct pattern *pattern = pattern_new(text);
    g_auto(SymbolNames) names = {.mangled = symbol};
    bool result = pattern_covers(pattern, &(struct object){.path = (char *)path}) &&
                  pattern_matches(pattern, &names);

    pattern_free(pattern);
    return result;
}

static void a_pattern_takes_any_form_of_a_name(void **state)
{
    static const char *const cases[][2] = {
        {"_ZN2ns3runEi", "_ZN2ns3runEi"},
        {"ns::run", "_ZN2ns3runEi"},
        {"run", "_ZN2ns3runEi"},
        {"::run", "run"},
        {"ns::run(int)", "_ZN2ns3runEi"},
        {"*::r?n", "_ZN2ns3runEi"},
        {"V::operator[]", "_ZN1VixEi"},
        {"memcpy", "memcpy@@GLIBC_2.14"},
        {"app::main", "_ZN3app4main17h398c93e31942895bE"},
        {"app::main", "_RNvCs1234_3app4main"},
        {"main.(*T).Run", "main.(*T).Run"},
        {"f[abi:cxx11]", "_Z1fB5cxx11v"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (!matches(cases[i][0], "/bin/app", cases[i][1]))
            fail_msg("%s does not match %s", cases[i][0], cases[i][1]);
    assert_false(matches("::run", "/bin/app", "_ZN2ns3runEi"));
    assert_false(matches("s::run", "/bin/app", "_ZN2ns3runEi"));
    assert_false(matches("ns::run(long)", "/bin/app", "_ZN2ns3runEi"));
}

static void a_pattern_takes_any_form_of_a_file_name(void **state)
{
    static const char *const yes[] = {"ssl:f", "libssl:f", "libssl.so.3:f", "/lib/libssl.so.3.0:f",
                                      "lib*:f"};

    for (size_t i = 0; i < G_N_ELEMENTS(yes); i++)
        assert_true(matches(yes[i], "/lib/libssl.so.3.0", "f"));
    assert_false(matches("ssl:f", "/lib/libssl3.so", "f"));
    assert_false(matches("ssl:f", "/ssl/libz.so", "f"));
}

static void a_role_takes_its_own_arguments(void **state)
{
    struct custom_function function = {0};

    assert_true(custom_function_parse("q::push@3,2", CUSTOM_SPAWN, &function));
    assert_string_equal(function.pattern->glob, "q::push");
    assert_true(function.task_argument == 3 && function.group_argument == 2);
    assert_true(custom_function_parse("push", CUSTOM_SPAWN, &function));
    assert_true(function.task_argument == 1 && function.group_argument == 0);
    assert_true(custom_function_parse("wait@2", CUSTOM_SYNC, &function));
    assert_int_equal(function.group_argument, 2);
    assert_true(custom_function_parse("wait", CUSTOM_SYNC, &function));
    assert_int_equal(function.group_argument, 0);
    assert_false(custom_function_parse("run@1,2", CUSTOM_RUN, &function));
    assert_false(custom_function_parse("", CUSTOM_STEAL, &function));
    pattern_free(function.pattern);
}

static bool is_stolen(const char *text, uint64_t result)
{
    struct steal_rule rule;

    assert_true(steal_rule_parse(text, &rule));
    return steal_rule_holds(&rule, result);
}

static void a_rule_reads_only_the_bits_of_its_type(void **state)
{
    assert_true(is_stolen("bool==1", 0xabcd01) && !is_stolen("bool != 0", 0xabcd00));
    assert_true(is_stolen("int>=0", 0xffffffff00000000) && !is_stolen("int>=0", 0xffffffff));
    assert_true(is_stolen("ptr!=0", 1ULL << 40) && !is_stolen("ptr!=0", 0));
    assert_true(is_stolen("long<-1", -2) && !is_stolen("long<-1", -1) && is_stolen("int<=-1", -1));
}

RUN_TESTS(TEST(a_pattern_takes_any_form_of_a_name), TEST(a_pattern_takes_any_form_of_a_file_name),
          TEST(a_role_takes_its_own_arguments), TEST(a_rule_reads_only_the_bits_of_its_type))
