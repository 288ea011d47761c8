/*
 * From a kernel's handle to its name. Names are copied here, while the handle is known to be
 * alive: by the time user space could look, it may be released or reused, or the target gone.
 */
#pragma once

#include "target.bpf.h"

#define OBJECT_WORDS 32
#define MAX_NAME_LENGTH (NAME_PIECE_SIZE * MAX_NAME_PIECES)

struct known_handle {
    u64 hash;         /* of its name; 0 if that can't be found */
    u64 name_address; /* if set, the name has not been read yet */
};

TABLE(handles, struct address_key, struct known_handle, 262144);
TABLE(names, struct name_key, struct name_piece, 262144);

/* Padded with zeroes, and with room for the terminator that the helper always writes. */
union name_buffer {
    struct name_piece piece;
    u64 words[NAME_PIECE_SIZE / sizeof(u64) + 1];
};

/* Returns the piece's length, or a negative number. */
ALWAYS_INLINE long read_piece(union name_buffer *buffer, u64 name, u64 piece)
{
    *buffer = (union name_buffer){.words = {0}};
    return bpf_probe_read_user_str(buffer, NAME_PIECE_SIZE + 1,
                                   (const void *)(name + piece * NAME_PIECE_SIZE)) -
           1;
}

struct name_digest {
    u64 hash;
    u64 length;
};

/* Returns whether more follows. A global function, so that the verifier reads it only once. */
__noinline int digest_piece(struct name_digest *digest, u64 name, u64 piece)
{
    union name_buffer buffer;
    long length = read_piece(&buffer, name, piece);

    if (!digest)
        return false;
    if (length < 0) {
        *digest = (struct name_digest){0};
        return false;
    }
    for (u32 i = 0; i < NAME_PIECE_SIZE / sizeof(u64); i++) {
        digest->hash = (digest->hash ^ buffer.words[i]) * 0x9e3779b97f4a7c15;
        digest->hash ^= digest->hash >> 32;
    }
    digest->length += length;
    return length == NAME_PIECE_SIZE;
}

__noinline int store_piece(u64 hash, u64 name, u64 piece)
{
    struct name_key key = {hash, piece};
    union name_buffer buffer;

    if (bpf_map_lookup_elem(&names, &key))
        return true;
    if (read_piece(&buffer, name, piece) < 0)
        return false;
    bpf_map_update_elem(&names, &key, &buffer.piece, BPF_NOEXIST);
    return bpf_map_lookup_elem(&names, &key) != 0;
}

/* Returns the hash under which the name is kept, or 0. */
__noinline u64 keep_name(u64 name)
{
    struct name_digest digest = {0};

    for (u64 piece = 0; piece < MAX_NAME_PIECES; piece++)
        if (!digest_piece(&digest, name, piece))
            break;
    if (!digest.length || digest.length >= MAX_NAME_LENGTH)
        return 0;
    for (u64 piece = 0; piece < MAX_NAME_PIECES && piece * NAME_PIECE_SIZE < digest.length; piece++)
        if (!store_piece(digest.hash, name, piece))
            return 0;
    return digest.hash;
}

__noinline int starts_like_identifier(u64 address)
{
    char text[16] = {0};

    if (bpf_probe_read_user_str(text, sizeof(text), (const void *)address) < 2)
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

/* The address of the name, or 0. */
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

ALWAYS_INLINE void remember_handle(u64 handle, struct known_handle known)
{
    struct address_key key = address_key(handle);

    bpf_map_update_elem(&handles, &key, &known, BPF_ANY);
}

/* The handle is new, whatever it stood for before. */
__noinline int forget_handle(u64 handle)
{
    struct address_key key = address_key(handle);

    bpf_map_delete_elem(&handles, &key);
    return 0;
}

ALWAYS_INLINE void name_handle(u64 handle, u64 name)
{
    u64 hash = keep_name(name);

    forget_handle(handle);
    if (hash)
        remember_handle(handle, (struct known_handle){.hash = hash});
}

/* Frameworks register tens of thousands of kernels and launch few, so the copy waits. */
ALWAYS_INLINE void name_handle_lazily(u64 handle, u64 name)
{
    forget_handle(handle);
    remember_handle(handle, (struct known_handle){.name_address = name});
}

/* The hash of the handle's name, or 0. */
__noinline u64 name_of_handle(u64 handle, u32 type)
{
    struct address_key key = address_key(handle);
    struct known_handle *known = bpf_map_lookup_elem(&handles, &key);
    u64 name = known ? known->name_address : 0;

    if (known && !name)
        return known->hash;

    u64 hash = keep_name(name ?: name_inside_object(handle, type));

    remember_handle(handle, (struct known_handle){.hash = hash});
    return hash;
}
