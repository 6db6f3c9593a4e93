#include "tally.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* Leaves room in a message for the reason. */
enum { MAX_NAME = INPUT_MAX_MESSAGE - MAX_REASON - 32 };

__attribute__((format(printf, 2, 3))) static void append(char message[INPUT_MAX_MESSAGE],
                                                         const char *format, ...) {
    size_t used = strlen(message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, INPUT_MAX_MESSAGE - used, format, arguments);
    va_end(arguments);
}

static uint64_t line_at(const chunk *within, const char *at) {
    return within->first_line + chunk_count_lines(within, at);
}

void tally_locate(const chunk *within, const char *at, char place[INPUT_MAX_MESSAGE]) {
    snprintf(place, INPUT_MAX_MESSAGE, "%.*s", MAX_NAME,
             within->source ? within->source->name : "input");
    if (at)
        append(place, ":%" PRIu64, line_at(within, at));
}

static void drop_repeated_header(tally *self, chunk *next) {
    bg_key names = without_ending(slice_without_bom(next->batch.header));
    if (slice_equals(names, slice_of(&self->header))) {
        next->batch.header.size = 0;
        return;
    }
    self->header.size = 0;
    if (!buffer_append(&self->header, names.data, names.size))
        chunk_fail(next, NULL, NO_MEMORY);
}

void tally_begin(tally *self, chunk *next) {
    if (next->source != self->source) {
        source_free(self->source);
        self->source = next->source;
        self->lines = 0;
    }
    next->first_line = self->lines + 1;
    self->lines += next->lines;
    if (next->batch.header.size)
        drop_repeated_header(self, next);
}

bool tally_end(tally *self, chunk *done) {
    for (int cause = 0; cause < SKIP_CAUSES; cause++) {
        if (done->skipped[cause].count && self->skipped[cause].count == 0)
            tally_locate(done, done->skipped[cause].first, self->skipped[cause].first);
        self->skipped[cause].count += done->skipped[cause].count;
    }
    if (done->source)
        list_count(done, &done->source->list);
    if (!done->failure[0])
        return true;
    tally_locate(done, done->failed_at, self->report->error);
    append(self->report->error, ": %s", done->failure);
    return false;
}

void tally_close(tally *self, const walk *inputs) {
    static const char *const descriptions[SKIP_CAUSES][2] = {
        [SKIP_JUNK] = {"line of junk", "lines of junk"},
        [SKIP_RULE] = {"rule that a filter cannot express", "rules that a filter cannot express"},
        [SKIP_NO_VALUE] = {"record with no value", "records with no value"},
        [SKIP_BAD] = {"bad record", "bad records"},
    };
    char *notice = self->report->notice;
    for (int cause = 0; cause < SKIP_CAUSES; cause++) {
        uint64_t count = self->skipped[cause].count;
        if (count)
            append(notice, "%sskipped %" PRIu64 " %s, %sat %s", notice[0] ? "; " : "", count,
                   descriptions[cause][count > 1], count > 1 ? "first " : "",
                   self->skipped[cause].first);
    }
    if (inputs->partial_folder)
        append(notice, "%s%s has only %zu of the %d ranges", notice[0] ? "; " : "",
               inputs->partial_folder, inputs->partial_ranges, RANGE_COUNT);
    if (self->report->error[0])
        notice[0] = '\0';
    source_free(self->source);
    buffer_free(&self->header);
}
