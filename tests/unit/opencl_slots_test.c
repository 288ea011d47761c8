/* The order of a vendor's table, against the real header. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include "opencl_slots.h"
#include "unit.h"

#define CHECK_SLOT(name)                                                                           \
    assert_int_equal(offsetof(cl_icd_dispatch, cl##name), SLOT_##name * sizeof(void *));

static void every_slot_is_where_the_header_has_it(void **state)
{
    FOR_EACH_OPENCL_SLOT(CHECK_SLOT)
    assert_true(sizeof(cl_icd_dispatch) >= OPENCL_SLOTS * sizeof(void *));
}

RUN_TESTS(TEST(every_slot_is_where_the_header_has_it))
