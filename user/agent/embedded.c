#include "agent/embedded.h"

__asm__(".include \"user/agent/stub.s\"\n"
        ".pushsection .rodata\n"
        ".globl agent_library_start, agent_library_end\n"
        "agent_library_start: .incbin \"" AGENT_LIBRARY "\"\n"
        "agent_library_end: .popsection\n");
