#include "target/capabilities.h"

#include <glib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

bool capability_is_held(int capability)
{
    struct __user_cap_header_struct self = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

    syscall(SYS_capget, &self, sets);
    return sets[CAP_TO_INDEX(capability)].effective & 1U << capability % 32;
}

void capabilities_withhold(void)
{
    static const int used[] = {CAP_BPF,       CAP_PERFMON,    CAP_CHECKPOINT_RESTORE,
                               CAP_SYS_ADMIN, CAP_SYS_PTRACE, CAP_DAC_READ_SEARCH};

    for (size_t i = 0; i < G_N_ELEMENTS(used); i++)
        prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_LOWER, used[i], 0, 0);
}
