/*
 * What a call of a GPU API means, and where its arguments are. The tables in user/runtime/ fill
 * these in, and the BPF side follows them without knowing any function by name.
 *
 * An argument is given by its slot: 1 to 6 are the registers, 7 and up the words on the stack,
 * and 0 is none. A dim3 takes two slots.
 */
#pragma once

#include "int_types.h"

#define REGISTER_SLOTS 6

enum gpu_api {
    API_OPENCL,
    API_HIP,
};

enum call_role {
    ROLE_NONE,
    ROLE_ALLOCATE,
    ROLE_LAUNCH,         /* subject: the kernel; detail: if set, subject is a list this long */
    ROLE_TRANSFER,       /* subject: a size; detail: a second dimension */
    ROLE_CREATE_KERNEL,  /* subject: where the handle goes, or none if returned; detail: its name */
    ROLE_CREATE_KERNELS, /* subject: where the handles go; detail: room for how many */
    ROLE_REGISTER_STUB,  /* subject: the handle; detail: its name, which lives as long */
    ROLE_RETAIN_EVENT,   /* subject: the event */
    ROLE_RELEASE_EVENT,  /* subject: the event */
    ROLE_ASK_EVENT_TIME, /* subject: the event; detail: which of its times */
    ROLE_BEGIN_CAPTURE,
    ROLE_END_CAPTURE,
    ROLE_RECORD_EVENT, /* subject: the event */
    ROLE_AWAIT_EVENT,  /* subject: the event */
};

enum handle_type {
    HANDLE_CL_KERNEL,
    HANDLE_HIP_STUB, /* the address of an object in the program, one for each kernel */
    HANDLE_HIP_FUNCTION,
    HANDLE_HIP_GRAPH,
};

enum transfer_kind {
    TRANSFER_UNKNOWN,
    TRANSFER_WRITE,
    TRANSFER_READ,
    TRANSFER_COPY,
    TRANSFER_MAP,
    TRANSFER_FILL,
};

enum call_result {
    RESULT_STATUS,  /* zero is success */
    RESULT_POINTER, /* null is failure */
    RESULT_NONE,
};

#define ALWAYS_BLOCKS 0xff

struct api_call {
    u8 api;
    u8 role;
    u8 result;
    u8 handle_type;
    u8 subject;
    u8 detail;
    u8 stream;
    u8 stream_offset; /* if set, the slot points at a struct with the stream at this offset */
    u8 out; /* where a command puts its event, or a question its answer; never with a stream */
    u8 transfer_kind;
    u8 direction; /* the slot of a hipMemcpyKind, which replaces transfer_kind */
    u8 blocking;  /* the slot of a flag, or ALWAYS_BLOCKS */
    u8 unit_log2; /* of the size */
    bool region;  /* subject points at three sizes to multiply */
};
