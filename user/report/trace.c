/* Chrome's trace events, for Perfetto. An arrow leads from each launch to its work. */
#include <inttypes.h>

#include "report/format.h"
#include "report/json.h"
#include "report/tracks.h"
#include "report/units.h"
#include "report/view.h"

static void append_microseconds(GString *out, const char *key, int64_t ns)
{
    g_string_append_printf(out, ",\"%s\":%" PRId64 ".%03d", key, ns / 1000, (int)(ns % 1000));
}

static void begin_event(GString *out, const char *phase, const char *name, int64_t pid, int64_t tid)
{
    g_autofree char *text = printable(name);

    json_begin_item(out);
    g_string_append_printf(
        out, "\n{\"ph\":\"%s\",\"pid\":%" PRId64 ",\"tid\":%" PRId64 ",\"name\":", phase, pid, tid);
    json_append_string(out, text);
}

static void append_name(GString *out, const char *what, int64_t pid, int64_t tid, const char *name)
{
    g_autofree char *text = printable(name);

    begin_event(out, "M", what, pid, tid);
    g_string_append(out, ",\"args\":{\"name\":");
    json_append_string(out, text);
    g_string_append(out, "}}");
}

static void append_arrow_end(GString *out, const char *phase, const struct placed_event *event,
                             guint id)
{
    begin_event(out, phase, "launch", event->track->pid, event->track->tid);
    /* Inside the slice, so that it can't be taken for the end of the one before. */
    append_microseconds(out, "ts", event->row->start_ns + (event->row->duration_ns > 1));
    g_string_append_printf(out, ",\"cat\":\"launch\",\"id\":%u,\"bp\":\"e\"}", id);
}

static void append_event(GString *out, const struct placed_event *event)
{
    begin_event(out, "X", event->row->name, event->track->pid, event->track->tid);
    append_microseconds(out, "ts", event->row->start_ns);
    append_microseconds(out, "dur", event->row->duration_ns);
    g_string_append(out, ",\"cat\":");
    json_append_string(out, event->row->kind);
    g_string_append(out, event->throttled ? ",\"args\":{\"throttled\":true}}" : "}");
    if (event->launch) {
        append_arrow_end(out, "s", event->launch, event->number);
        append_arrow_end(out, "f", event, event->number);
    }
}

static bool render_trace(const struct profile *profile, const GString *old G_GNUC_UNUSED,
                         GString *out, GError **error G_GNUC_UNUSED)
{
    g_auto(Tracks) tracks = tracks_of(profile);
    g_auto(GStrv) notes = view_notes(profile, NOTE_LOSSES | NOTE_LIMITS);
    g_autofree char *extent = timeline_extent(profile->timeline);

    g_string_append(out, "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"dropped\":");
    json_append_figure(out, profile->timeline ? profile->timeline->dropped : NOT_MEASURED);
    g_string_append(out, ",\"notes\":[");
    json_append_string(out, extent);
    for (char **note = notes; *note; note++) {
        json_begin_item(out);
        json_append_string(out, *note);
    }
    g_string_append(out, "]},\"traceEvents\":[");
    if (profile->pid >= 0 && profile->program && !profile->processes->len)
        append_name(out, "process_name", profile->pid, 0, profile->program);
    FOR_EACH_ROW(process_row, row, profile->processes)
        if (row->pid >= 0 && row->program)
            append_name(out, "process_name", row->pid, 0, row->program);
    FOR_EACH_ROW(track, track, tracks.tracks)
        append_name(out, "thread_name", track->pid, track->tid, track->name);
    /* Viewers tuck otherData away, so a gap is also shown where the events begin. */
    if (profile->timeline && profile->timeline->dropped > 0 && tracks.events->len) {
        const struct placed_event *first = tracks.events->pdata[0];

        begin_event(out, "i", extent, first->track->pid, first->track->tid);
        append_microseconds(out, "ts", first->row->start_ns);
        g_string_append(out, ",\"s\":\"g\"}");
    }
    FOR_EACH_ROW(placed_event, event, tracks.events)
        append_event(out, event);
    g_string_append(out, "\n]}\n");
    return true;
}

const struct format trace_format = {".trace.json", false, render_trace};
