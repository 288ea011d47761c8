/* Finds a kernel's name in a runtime's own object, for a handle from before the attach. */
#pragma once

#include "pocl_objects.bpf.h"

__noinline int starts_like_identifier(u64 address)
{
    char text[16] = {0};

    if (read_text(text, sizeof(text), address) < 2)
        return false;
    for (u32 i = 0; i < sizeof(text) && text[i]; i++)
        if (text[i] <= ' ' || text[i] > '~')
            return false;
    return true;
}

/*
 * PoCL's kernel has, in a row: its context and its program, which start with the same dispatch
 * table as the kernel; its metadata; device data; and a copy of the metadata's name pointer.
 * The header before them differs by version and build, so each position is put to that test.
 */
__noinline u64 pocl_name_at(u64 kernel, u64 offset)
{
    struct {
        u64 context, program, metadata, device_data, name;
    } fields;
    const u64 name_in_metadata = 16;
    u64 dispatch = read_word(kernel);

    if (!dispatch || !read_target(&fields, sizeof(fields), kernel + offset) ||
        read_word(fields.context) != dispatch || read_word(fields.program) != dispatch ||
        read_word(fields.metadata + name_in_metadata) != fields.name ||
        !starts_like_identifier(fields.name))
        return 0;
    return fields.name;
}

/* A hipFunction_t holds its name as a std::string, after a lock whose size differs by version. */
__noinline u64 std_string_at(u64 object, u64 offset)
{
    struct {
        u64 text, length;
    } string;
    char end[2];

    if (!read_target(&string, sizeof(string), object + offset) || !string.length ||
        string.length >= MAX_NAME_LENGTH || !starts_like_identifier(string.text) ||
        !read_target(end, sizeof(end), string.text + string.length - 1) || !end[0] || end[1])
        return 0;
    return string.text;
}

__noinline u64 name_inside_object(u64 handle, u32 type)
{
    u64 name = 0;

    for (u64 offset = 0; offset < OBJECT_WORDS * sizeof(u64) && !name; offset += sizeof(u64)) {
        if (type == WORK_CL_KERNEL)
            name = pocl_name_at(handle, offset);
        else if (type == WORK_HIP_FUNCTION)
            name = std_string_at(handle, offset);
    }
    return name;
}
