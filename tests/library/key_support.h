/* Shows what a key type makes of some text, as one string. */
#pragma once

#include "support.h"

typedef struct shown {
    char text[80000]; /* the keys, with a space between each two */
    size_t size, count;
    bg_status status;
} shown;

static inline bg_filter *filter_with(bg_options options) {
    bg_filter *filter = NULL;
    options.capacity = options.capacity ? options.capacity : 1000;
    bg_status status = bg_create(&options, &filter);
    if (status == BG_UNSUPPORTED) /* the build leaves this key type out */
        skip();
    assert_int_equal(status, BG_OK);
    return filter;
}

static inline bg_filter *filter_of(const char *keys) {
    return filter_with((bg_options){.keys = keys, .fp_rate = 1e-9});
}

static inline void show_key(void *context, bg_key key) {
    shown *keys = context;
    assert_true(keys->size + key.size + 2 <= sizeof keys->text);
    if (keys->count++ > 0)
        keys->text[keys->size++] = ' ';
    memcpy(keys->text + keys->size, key.data, key.size);
    keys->size += key.size;
}

/* Each result lasts until the next call. */
static inline shown *fresh_result(void) {
    static shown result;
    memset(&result, 0, sizeof result);
    return &result;
}

static inline const shown *prepared(const bg_filter *filter, bg_key key, bool for_lookup) {
    shown *keys = fresh_result();
    keys->status = bg_prepare_key(filter, key, for_lookup, show_key, keys);
    return keys;
}

static inline const char *stored(const bg_filter *filter, const char *text) {
    const shown *keys = prepared(filter, text_key(text), false);
    return keys->status == BG_OK ? keys->text : bg_last_error()->message;
}

static inline const char *tried(const bg_filter *filter, const char *text) {
    return prepared(filter, text_key(text), true)->text;
}

static inline void add_text(bg_filter *filter, const char *text) {
    assert_ok(bg_add(filter, text, strlen(text)));
}

/* A bad key is a failure here, not a "maybe". */
static inline bool has_text(const bg_filter *filter, const char *text) {
    bool answer = false;
    assert_ok(bg_may_contain_many(filter, (bg_key[]){text_key(text)}, 1, &answer));
    return answer;
}

/* `texts` ends with NULL. */
static inline void assert_refused(const bg_filter *filter, const char *const *texts) {
    for (; *texts; texts++) {
        for (int for_lookup = 0; for_lookup < 2; for_lookup++) {
            const shown *keys = prepared(filter, text_key(*texts), for_lookup);
            if (keys->status != BG_BAD_KEY || keys->count > 0)
                fail_msg("'%s' was taken as '%s'", *texts, keys->text);
        }
    }
}

typedef struct list_line {
    const char *line, *keys;
    bg_status status;
} list_line;

/* `lines` ends with an empty entry. */
static inline void assert_lines_split(const bg_filter *filter, const list_line *lines) {
    for (; lines->line; lines++) {
        shown *keys = fresh_result();
        bg_status status = bg_split_list_line(filter, text_key(lines->line), show_key, keys);
        if (status != lines->status || strcmp(keys->text, lines->keys) != 0)
            fail_msg("'%s' gave '%s' and status %d", lines->line, keys->text, status);
    }
}

/* How many of `count` lookups answer "maybe". The pattern has one %zu. */
static inline size_t count_found(const bg_filter *filter, const char *pattern, size_t count) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        char text[400];
        (void)snprintf(text, sizeof text, pattern, i);
        found += has_text(filter, text);
    }
    return found;
}

static inline void add_numbered(bg_filter *filter, const char *pattern, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char text[400];
        (void)snprintf(text, sizeof text, pattern, i);
        add_text(filter, text);
    }
}
