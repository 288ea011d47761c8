/* Why something that a probe saw is in no figure. */
#pragma once

enum loss {
    LOST_THREAD_TABLE_FULL,
    LOST_CALL_TABLE_FULL,
    LOST_HISTOGRAM_FULL,
    LOST_KERNEL_TABLE_FULL,
    LOST_TRANSFER_TABLE_FULL,
    LOST_CAPTURE_TABLE_FULL,
    LOST_TOO_DEEP,
    LOST_UNWOUND,
    LOSS_CAUSES,
};
