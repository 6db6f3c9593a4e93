#include "chunk.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

/* Frees a buffer that one huge line grew, or every worker would end up with one as large. */
static buffer emptied(buffer bytes) {
    if (bytes.capacity > (size_t)16 * MAX_CHUNK_SIZE)
        buffer_free(&bytes);
    bytes.size = 0;
    return bytes;
}

void chunk_reset(chunk *self) {
    self->found.count = 0;
    *self = (chunk){.batch.worker = self->batch.worker,
                    .await_earlier_chunks = self->await_earlier_chunks,
                    .deliver = self->deliver,
                    .text = {"", 0},
                    .found = self->found,
                    .spare = self->spare,
                    .scratch = self->scratch,
                    .storage = emptied(self->storage),
                    .values = emptied(self->values),
                    .spelled = emptied(self->spelled)};
}

void chunk_free(chunk *self) {
    free(self->found.keys);
    free(self->found.records);
    free(self->spare.keys);
    free(self->spare.records);
    buffer_free(&self->storage);
    buffer_free(&self->scratch);
    buffer_free(&self->values);
    buffer_free(&self->spelled);
}

bool chunk_fail(chunk *self, const void *at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->failure, sizeof self->failure, format, arguments);
    va_end(arguments);
    self->failed_at = at;
    return false;
}

bool chunk_refuse(chunk *self, bg_key record, const char *format, ...) {
    if (self->skip_bad) {
        chunk_skip(self, SKIP_BAD, record);
        return true;
    }
    char reason[MAX_REASON - sizeof SKIP_HINT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return chunk_fail(self, record.data, "%s" SKIP_HINT, reason);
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

/* Every key found so far lies in `values`, so each must move with it. */
static bool grow_values(chunk *self, size_t extra) {
    buffer larger = {0};
    if (!buffer_reserve(&larger, (2 * self->values.size) + extra + MAX_CHUNK_SIZE / 4))
        return chunk_fail(self, NULL, NO_MEMORY);
    larger.size = self->values.size;
    memcpy(larger.data, slice_of(&self->values).data, larger.size);
    for (bg_key *key = self->found.keys;
         self->found.count && key < self->found.keys + self->found.count; key++)
        if (key->size)
            key->data = larger.data + ((const char *)key->data - self->values.data);
    buffer_free(&self->values);
    self->values = larger;
    return true;
}

bool chunk_add_value(chunk *self, const bg_key *parts, size_t count, bool blank, bg_key record,
                     bool keep_empty) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    if (size == 0 && !keep_empty && !blank)
        chunk_skip(self, SKIP_NO_VALUE, record);
    if (size == 0)
        return !keep_empty || chunk_add(self, (bg_key){"", 0}, record);

    buffer *values = &self->values;
    size = count > 1 ? bg_join_key(parts, count, NULL, 0) : size;
    if (size > values->capacity - values->size && !grow_values(self, size))
        return false;
    bg_key key = {values->data + values->size, size};
    values->size += bg_join_key(parts, count, values->data + values->size, size);
    return chunk_add(self, key, record);
}

bool chunk_deliver_piece(chunk *self) {
    self->more = true;
    bool wanted = self->deliver(self);
    self->more = self->batch.record_continues = false;
    self->found.count = 0;
    return wanted;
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

void chunk_drop_blank_keys(chunk *self, bool values, bool keep_empty) {
    key_list *list = &self->found;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (is_all_space(list->keys[i]))
            list->keys[i].size = 0;
        if (list->keys[i].size || keep_empty) {
            list->keys[kept] = list->keys[i];
            list->records[kept++] = list->records[i];
        } else if (values) {
            chunk_skip(self, SKIP_NO_VALUE, list->records[i]);
        }
    }
    list->count = kept;
}

static void ignore_key(void *context, bg_key key) { (void)context, (void)key; }

bool fits_key_type(const bg_filter *filter, bg_key key) {
    return bg_prepare_key(filter, key, false, ignore_key, NULL) != BG_BAD_KEY;
}

void chunk_drop_bad_keys(chunk *self, const bg_filter *filter, bool keep_empty) {
    key_list *list = &self->found;
    size_t kept = 0;
    const void *counted = NULL;
    for (size_t i = 0; i < list->count; i++) {
        if ((keep_empty && list->keys[i].size == 0) || fits_key_type(filter, list->keys[i])) {
            list->keys[kept] = list->keys[i];
            list->records[kept++] = list->records[i];
        } else if (counted != list->records[i].data) {
            counted = list->records[i].data;
            chunk_skip(self, SKIP_BAD, list->records[i]);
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
