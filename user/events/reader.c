#include "events/reader.h"

bool reader_next(struct reader *reader, u64 end, bool awaits, struct event *event)
{
    if (end > reader->next && end - reader->next > reader->size) {
        reader->missed += end - reader->next - reader->size;
        reader->next = end - reader->size;
    }
    while (reader->next < end) {
        const volatile struct event *slot = &reader->slots[reader->next & (reader->size - 1)];
        const u64 sequence = slot->sequence;

        if (awaits && sequence <= reader->next && *reader->logged - reader->next <= reader->size)
            return false;
        KEEP_ORDER();
        *event = *(const struct event *)slot;
        KEEP_ORDER();
        if (sequence == ++reader->next && slot->sequence == sequence)
            return true;
        reader->missed++;
    }
    return false;
}
