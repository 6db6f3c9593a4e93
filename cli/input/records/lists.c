#include "lists.h"

#include <inttypes.h>

enum { SPELLED_BYTES = 2 * MAX_CHUNK_SIZE };

typedef struct entry {
    chunk *chunk;
    list_state *list;
    bg_key text, record;
    bool stopped;
} entry;

static bg_zone *await_zone(void *context) {
    entry *line = context;
    line->chunk->await_earlier_chunks(line->chunk);
    return &line->list->so_far.zone;
}

/* A key that is no slice of its line is copied, to a buffer that must not move under the others. */
static bool add_key(chunk *self, bg_key key, const entry *line) {
    bool is_slice = (uintptr_t)key.data - (uintptr_t)line->text.data < line->text.size;
    buffer *spelled = &self->spelled;
    if (chunk_is_full(self) || (!is_slice && spelled->size + key.size > SPELLED_BYTES)) {
        if (!chunk_deliver_piece(self))
            return false;
        spelled->size = 0;
    }
    if (!is_slice) {
        if (!buffer_reserve(spelled, SPELLED_BYTES - spelled->size))
            return chunk_fail(self, NULL, NO_MEMORY);
        key.data = memcpy(spelled->data + spelled->size, key.data, key.size);
        spelled->size += key.size;
    }
    return chunk_add(self, key, line->record);
}

static void found_key(void *context, bg_key key) {
    entry *line = context;
    line->stopped = line->stopped || !add_key(line->chunk, key, line);
}

void list_select_keys(chunk *self, list_state *list) {
    if (list->start.syntax == BG_PLAIN_LIST)
        return;
    bg_list part = list->start;
    part.await_zone = await_zone;
    key_list lines = chunk_refine(self);
    entry line = {.chunk = self, .list = list};
    for (size_t i = 0; i < lines.count && !line.stopped; i++) {
        line.text = lines.keys[i];
        line.record = lines.records[i];
        bg_status status = bg_list_read(list->filter, &part, line.text, found_key, &line);
        if (status == BG_OK || line.stopped)
            continue;
        if (part.syntax == BG_BLOCKLIST && (status == BG_BAD_KEY || status == BG_UNSUPPORTED))
            chunk_skip(self, status == BG_BAD_KEY ? SKIP_JUNK : SKIP_RULE, line.record);
        else if (status == BG_BAD_KEY)
            line.stopped = !chunk_refuse(self, line.record, "%s", bg_last_error()->message);
        else
            line.stopped =
                !chunk_fail(self, line.record.data, "%s",
                            status == BG_INVALID ? "--min-count needs lines of HASH:count"
                                                 : bg_last_error()->message);
    }
    self->listed = part.counts;
}

static void ignore_key(void *context, bg_key key) { (void)context, (void)key; }

void list_inspect(chunk *self, list_state *list) {
    input_batch *batch = &self->batch;
    for (size_t i = 0; i < batch->count && list->so_far.lines_to_inspect; i++) {
        if (bg_list_read(list->filter, &list->so_far, batch->keys[i], ignore_key, NULL) !=
            BG_AMBIGUOUS)
            continue;
        chunk_fail(self, batch->records[i].data,
                   "%s; give --keys domain to match its names, or --keys bytes to make each whole "
                   "line a key",
                   bg_last_error()->message);
        batch->count = i;
    }
}

void list_count(chunk *done, list_state *list) {
    if (list->start.syntax != BG_BLOCKLIST)
        return;
    bg_list_counts *counts = &list->so_far.counts;
    if (counts->junk == 0 && done->skipped[SKIP_JUNK].count)
        list->first_junk_line =
            done->first_line + chunk_count_lines(done, done->skipped[SKIP_JUNK].first);
    counts->entries += done->listed.entries;
    counts->rules += done->listed.rules;
    counts->junk += done->listed.junk;
    bg_status status = done->last && !done->failure[0] ? bg_list_end(list->filter, counts) : BG_OK;
    if (status == BG_BAD_KEY)
        chunk_fail(done, NULL,
                   "%s, first line %" PRIu64 "; for a table or JSON, give --column or --field",
                   bg_last_error()->message, list->first_junk_line);
    else if (status != BG_OK)
        chunk_fail(done, NULL, "%s", bg_last_error()->message);
}
