/*
 * From a kernel's handle to its name. Names are copied here, while the handle is known to be
 * alive: by the time user space could look, it may be released or reused, or the target gone.
 */
#pragma once

#include "gpu/platform.h"

#define MAX_NAME_LENGTH (NAME_PIECE_SIZE * MAX_NAME_PIECES)

struct known_handle {
    u64 hash;         /* of its name; 0 if that can't be found */
    u64 name_address; /* if set, the name has not been read yet */
};

TABLE(handles, struct address_key, struct known_handle, 262144);
TABLE(names, struct name_key, struct name_piece, 262144);

/* Padded with zeroes, and with room for the terminator that is always written. */
union name_buffer {
    struct name_piece piece;
    u64 words[NAME_PIECE_SIZE / sizeof(u64) + 1];
};

/* Returns the piece's length, or a negative number. */
ALWAYS_INLINE long read_piece(union name_buffer *buffer, u64 name, u64 piece)
{
    *buffer = (union name_buffer){.words = {0}};
    return read_text(buffer, NAME_PIECE_SIZE + 1, name + piece * NAME_PIECE_SIZE) - 1;
}

struct name_digest {
    u64 hash;
    u64 length;
};

/* Returns whether more follows. A global function, so that the verifier reads it only once. */
SUBROUTINE int digest_piece(struct name_digest *digest, u64 name, u64 piece)
{
    union name_buffer buffer;
    long length = read_piece(&buffer, name, piece);

    if (!digest)
        return false;
    if (length < 0) {
        *digest = (struct name_digest){0};
        return false;
    }
    digest->hash = hash_name_piece(digest->hash, buffer.words);
    digest->length += length;
    return length == NAME_PIECE_SIZE;
}

SUBROUTINE int store_piece(u64 hash, u64 name, u64 piece)
{
    struct name_key key = {hash, piece};
    union name_buffer buffer;

    if (find_row(&names, &key))
        return true;
    if (read_piece(&buffer, name, piece) < 0)
        return false;
    add_row(&names, &key, &buffer.piece);
    return find_row(&names, &key) != 0;
}

/* Returns the hash under which the name is kept, or 0. */
SUBROUTINE u64 keep_name(u64 name)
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

ALWAYS_INLINE void remember_handle(u64 handle, struct known_handle known)
{
    struct address_key key = address_key(handle);

    set_row(&handles, &key, &known);
}

/* The handle is new, whatever it stood for before. */
SUBROUTINE int forget_handle(u64 handle)
{
    struct address_key key = address_key(handle);

    remove_row(&handles, &key);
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
SUBROUTINE u64 name_of_handle(u64 handle, u32 type)
{
    struct address_key key = address_key(handle);
    struct known_handle *known = find_row(&handles, &key);
    u64 name = known ? known->name_address : 0;

    if (known && !name)
        return known->hash;

    u64 hash = keep_name(name ?: name_inside_object(handle, type));

    remember_handle(handle, (struct known_handle){.hash = hash});
    return hash;
}
