/* OpenCL's types of command, which HIP's records use too. */
#pragma once

#include "api_call.h"

#define CL_COMMAND_NDRANGE_KERNEL 0x11f0
#define CL_COMMAND_TASK 0x11f1

/* By type, from the first kernel's on; 0 for what is no transfer. */
#define COMMAND(type, kind) [-CL_COMMAND_NDRANGE_KERNEL + (type)] = (TRANSFER_##kind + 1)
static const u8 transfer_of_command[] = {
    COMMAND(0x11f3, READ),  COMMAND(0x11f4, WRITE), COMMAND(0x11f5, COPY), COMMAND(0x11f6, READ),
    COMMAND(0x11f7, WRITE), COMMAND(0x11f8, COPY),  COMMAND(0x11f9, COPY), COMMAND(0x11fa, COPY),
    COMMAND(0x11fb, MAP),   COMMAND(0x11fc, MAP),   COMMAND(0x1201, READ), COMMAND(0x1202, WRITE),
    COMMAND(0x1203, COPY),  COMMAND(0x1207, FILL),  COMMAND(0x1208, FILL), COMMAND(0x120a, UNKNOWN),
    COMMAND(0x120b, FILL),  COMMAND(0x120c, MAP),
};
