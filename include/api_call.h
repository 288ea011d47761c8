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
#define SLOTS 16

enum gpu_api {
    API_OPENCL,
    API_HIP,
    API_ROCTX,
    GPU_APIS,
};

/* The comments name the arguments that each role uses, besides queue, out and error. */
enum call_role {
    ROLE_NONE,
    ROLE_LAUNCH,   /* subject: the kernel; detail: if set, geometry is a list this long */
    ROLE_TRANSFER, /* size, times detail; source, destination; subject: a second image */
    ROLE_ENQUEUE,  /* any other command */
    ROLE_WAIT,
    ROLE_CREATE,         /* see create_object() */
    ROLE_ALLOCATE,       /* device memory whose size and place are not followed */
    ROLE_RETAIN,         /* subject */
    ROLE_RELEASE,        /* subject */
    ROLE_EXPOSE_MEMORY,  /* device memory appears that no allocation explains */
    ROLE_DISCARD_MEMORY, /* it goes without a release */
    ROLE_SET_ARGUMENT,   /* subject: the kernel; size; detail: where the value is */
    ROLE_CREATE_KERNELS, /* out: where the handles go; detail: room for how many */
    ROLE_REGISTER_STUB,  /* subject: the handle; detail: its name, which lives as long */
    ROLE_CONFIGURE_LAUNCH,
    ROLE_ASK_EVENT_TIME, /* subject: the event; detail: which of its times */
    ROLE_ASK_ELAPSED,
    ROLE_ASK_DEVICES, /* subject: of which types; detail: room for how many; size: out, how many */
    ROLE_ASK_DEVICE_INFO, /* subject: the device; detail: which fact */
    ROLE_ASK_DEVICE,
    ROLE_ASK_DEVICE_COUNT,
    ROLE_SET_DEVICE, /* subject: its index, or none if it can't be told */
    ROLE_BEGIN_CAPTURE,
    ROLE_END_CAPTURE,
    ROLE_RECORD_EVENT, /* subject: the event */
    ROLE_AWAIT_EVENT,  /* subject: the event */
    ROLE_COPY_GRAPH,   /* subject: the graph that is instantiated or cloned */
    ROLE_EDIT_GRAPH,
    ROLE_PUSH_RANGE, /* subject: the name, for these three */
    ROLE_START_RANGE,
    ROLE_MARK,
    ROLE_POP_RANGE,
    ROLE_STOP_RANGE, /* subject: the id */
};

enum work_type {
    WORK_CL_KERNEL,
    WORK_HIP_STUB, /* the address of an object in the program, one for each kernel */
    WORK_HIP_FUNCTION,
    WORK_HIP_GRAPH,
    WORK_GRAPH_KERNEL, /* known only from the agent */
    WORK_TRANSFER,
};

enum transfer_kind {
    TRANSFER_UNKNOWN,
    TRANSFER_WRITE,
    TRANSFER_READ,
    TRANSFER_COPY,
    TRANSFER_MAP,
    TRANSFER_FILL,
    TRANSFER_KINDS,
};

enum wait_kind {
    WAIT_DEVICE,
    WAIT_QUEUE,
    WAIT_EVENT,
    WAIT_KINDS,
};

enum object_type {
    OBJECT_CONTEXT,
    OBJECT_QUEUE,
    OBJECT_BUFFER,
    OBJECT_IMAGE,
    OBJECT_DEVICE_MEMORY, /* these three are ranges of addresses */
    OBJECT_PINNED_MEMORY,
    OBJECT_MANAGED_MEMORY,
    OBJECT_KERNEL,
    OBJECT_PROGRAM,
    OBJECT_SAMPLER,
    OBJECT_EVENT,
    OBJECT_DEVICE,
    OBJECT_GRAPH,
    OBJECT_TYPES,
};

/* How a launch's sizes are passed, from the geometry slot on. */
enum geometry_form {
    GEOMETRY_NONE,
    GEOMETRY_ND_RANGE, /* dimensions, offsets, global sizes, local sizes */
    GEOMETRY_ONE_ITEM,
    GEOMETRY_DIM3S,
    GEOMETRY_DIM3_POINTERS,
    GEOMETRY_SIX_NUMBERS,
    GEOMETRY_SIX_NUMBERS_OF_ITEMS, /* the first three count work-items, not blocks */
    GEOMETRY_CONFIGURED,           /* by an earlier call */
    GEOMETRY_STRUCT,
};

enum copy_parameters {
    PARAMETERS_NONE,
    PARAMETERS_2D, /* hip_Memcpy2D */
    PARAMETERS_3D, /* hipMemcpy3DParms */
};

enum call_result {
    RESULT_NONE,
    RESULT_STATUS,  /* zero is success */
    RESULT_POINTER, /* null is failure */
};

struct api_call {
    union {
        struct {
            u8 subject;
            u8 detail;
            u8 queue;
            u8 out;   /* where the call puts its event, its new handle or its answer */
            u8 error; /* where it puts its status, if it returns a pointer */
            u8 context;
            u8 size;  /* of a launch: its shared memory */
            u8 depth; /* a transfer's third dimension */
            u8 geometry;
            u8 source;
            u8 destination;
            u8 image;     /* whose format scales the size */
            u8 direction; /* a hipMemcpyKind, which replaces kind */
            u8 blocking;
        };
        u8 slots[14];
    };
    u8 api;
    u8 role;
    u8 result;
    u8 kind; /* the role's work_type, transfer_kind, wait_kind or object_type */
    u8 geometry_form;
    u8 sizes_offset, shared_offset, queue_offset; /* in a GEOMETRY_STRUCT */
    u8 unit_log2;                                 /* of the size */
    u8 stack_slots;                               /* how many are needed */
    bool region;                                  /* size points at three sizes to multiply */
    bool addresses;                               /* source and destination are not handles */
    u8 parameters; /* the struct that a copy's first slot points at, if any */
    bool always_blocks;
    bool inert; /* gives a device no work */
    bool deprecated;
    bool is_wrapped; /* the agent follows its command */
    bool is_gate;    /* it may be the first that the agent needs to see */
};
