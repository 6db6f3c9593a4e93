#include "chunk.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

/* What one huge line took is given back, or every worker would come to hold as much. */
static buffer emptied(buffer bytes) {
    if (bytes.capacity > (size_t)16 * MAX_CHUNK_SIZE)
        buffer_free(&bytes);
    bytes.size = 0;
    return bytes;
}

void chunk_reset(chunk *self) {
    self->found.count = 0;
    *self = (chunk){.batch.worker = self->batch.worker,
                    .text = {"", 0},
                    .found = self->found,
                    .spare = self->spare,
                    .scratch = self->scratch,
                    .storage = emptied(self->storage),
                    .values = emptied(self->values),
                    .digests = emptied(self->digests)};
}

void chunk_free(chunk *self) {
    free(self->found.keys);
    free(self->found.records);
    free(self->spare.keys);
    free(self->spare.records);
    buffer_free(&self->storage);
    buffer_free(&self->scratch);
    buffer_free(&self->values);
    buffer_free(&self->digests);
}

bool chunk_fail(chunk *self, const void *at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->failure, sizeof self->failure, format, arguments);
    va_end(arguments);
    self->failed_at = at;
    return false;
}

void chunk_skip(chunk *self, skip_cause cause, bg_key record) {
    const char *at = record.data;
    if (self->skipped[cause].count++ == 0 || at < self->skipped[cause].first)
        self->skipped[cause].first = at;
}

static bool resize(bg_key **keys, size_t capacity) {
    bg_key *resized = realloc(*keys, capacity * sizeof(bg_key));
    if (resized)
        *keys = resized;
    return resized != NULL;
}

bool chunk_reserve(chunk *self, size_t extra) {
    key_list *list = &self->found;
    if (extra <= list->capacity - list->count)
        return true;
    size_t capacity = list->count + extra + list->count / 2;
    if (!resize(&list->keys, capacity) || !resize(&list->records, capacity))
        return chunk_fail(self, NULL, NO_MEMORY);
    list->capacity = capacity;
    return true;
}

bool chunk_add(chunk *self, bg_key key, bg_key record) {
    if (!chunk_reserve(self, 1))
        return false;
    self->found.keys[self->found.count] = key;
    self->found.records[self->found.count++] = record;
    return true;
}

bool chunk_add_value(chunk *self, bg_key value, bool blank, bg_key record, bool keep_empty) {
    if (value.size || keep_empty)
        return chunk_add(self, value, record);
    if (!blank)
        chunk_skip(self, SKIP_NO_VALUE, record);
    return true;
}

key_list chunk_refine(chunk *self) {
    key_list before = self->found;
    self->found = self->spare;
    self->found.count = 0;
    self->spare = before;
    return before;
}

static bool is_all_space(bg_key text) {
    const char *at = text.data;
    while (at < slice_end(text) && isspace((unsigned char)*at))
        at++;
    return at == slice_end(text);
}

void chunk_drop_blank_keys(chunk *self, bool values) {
    key_list *list = &self->found;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (!is_all_space(list->keys[i])) {
            list->keys[kept] = list->keys[i];
            list->records[kept++] = list->records[i];
        } else if (values) {
            chunk_skip(self, SKIP_NO_VALUE, list->records[i]);
        }
    }
    list->count = kept;
}

uint64_t chunk_count_lines(const chunk *self, const char *at) {
    uint64_t lines = 0;
    for (const char *next = self->text.data;
         (next = memchr(next, self->terminator, (size_t)(at - next))); next++)
        lines++;
    return lines;
}
