/* yajl gives a number as it is written, so that an integer of any size stays exact. */
#include "json.h"

#include <yajl/yajl_parse.h>

enum { MAX_DEPTH = 1000 };

typedef struct search {
    yajl_handle parser;
    const char *line;
    bg_key path;
    buffer *values;
    size_t value_start; /* in `values` */
    bool found;
    const char *problem;

    size_t depth, objects;
    size_t on_path; /* how many of the open objects lead to the field */
    /* How much of the path leads to each of those, and to the value that comes next; 0 if none. */
    size_t matched[MAX_DEPTH + 1], next_matched;
} search;

static bool at_field(const search *self) { return self->next_matched == self->path.size + 1; }

static int refuse(search *self, const char *problem) {
    self->problem = problem;
    return 0;
}

/* Of a name that is repeated, the last value counts, as in jq and JavaScript. */
static int on_text(void *context, const char *text, size_t size) {
    search *self = context;
    bool wanted = at_field(self);
    self->next_matched = 0;
    if (!wanted)
        return self->depth > 0;
    self->found = true;
    self->values->size = self->value_start;
    return buffer_append(self->values, text, size);
}

/* The code unit of the \u escape at `at`, or 0. The parser has checked its digits. */
static long escaped_unit(const char *at) {
    if (at[0] != '\\' || at[1] != 'u')
        return 0;
    char digits[5] = "";
    memcpy(digits, at + 2, 4);
    return strtol(digits, NULL, 16);
}

/* Of the string that was just parsed. yajl would read distinct halves as the same text. */
static bool has_half_a_pair(const search *self) {
    enum { HALF = 0xFC00, FIRST_HALF = 0xD800, SECOND_HALF = 0xDC00, ESCAPE_SIZE = 6 };
    const char *end = self->line + yajl_get_bytes_consumed(self->parser) - 1, *at = end - 1;
    while (*at != '"' || at[-1] == '\\')
        at--;
    for (; at < end; at += *at == '\\' ? 2 : 1) {
        long half = escaped_unit(at) & HALF;
        if (half == FIRST_HALF)
            at += ESCAPE_SIZE;
        if (half == SECOND_HALF || (half == FIRST_HALF && (escaped_unit(at) & HALF) != SECOND_HALF))
            return true;
    }
    return false;
}

static int on_string(void *context, const unsigned char *text, size_t size) {
    if (at_field(context) && has_half_a_pair(context))
        return refuse(context, "the field holds half a surrogate pair, which is no character");
    return on_text(context, (const char *)text, size);
}

static int on_null(void *context) {
    search *self = context;
    if (self->next_matched) /* the field, or an object on the way to it */
        self->next_matched = self->path.size + 1;
    return on_text(self, "", 0);
}

static int on_boolean(void *context, int value) {
    const char *text = value ? "true" : "false";
    return on_text(context, text, strlen(text));
}

/* A name may hold dots, as in logs that flatten their objects. */
static int on_name(void *context, const unsigned char *name, size_t size) {
    search *self = context;
    if (self->depth != self->on_path)
        return 1;
    size_t matched = self->matched[self->depth];
    bg_key rest = slice_after(self->path, matched);
    const char *text = rest.data;
    if (size <= rest.size && (size == rest.size || text[size] == '.') &&
        memcmp(text, name, size) == 0)
        self->next_matched = matched + size + 1;
    return 1;
}

static int enter(search *self, bool on_path) {
    if (at_field(self))
        return refuse(self, "the field is an object or an array; name a value inside it");
    if (++self->depth > MAX_DEPTH)
        return refuse(self, "the JSON is nested more than 1000 deep");
    if (on_path)
        self->matched[self->on_path = self->depth] = self->next_matched;
    self->next_matched = 0;
    return 1;
}

static int on_object(void *context) {
    search *self = context;
    self->objects += self->depth == 0;
    return enter(self, self->depth == 0 || self->next_matched);
}

static int on_array(void *context) {
    search *self = context;
    return self->depth > 0 && enter(self, false);
}

static int on_end(void *context) {
    search *self = context;
    self->on_path -= self->on_path == self->depth;
    self->depth--;
    return 1;
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_text,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_name,
    .yajl_end_map = on_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_end,
};

static bool fail_syntax(chunk *self, yajl_handle parser, bg_key line) {
    char *reason = (char *)yajl_get_error(parser, 0, NULL, 0); /* this form quotes no text */
    chunk_fail(self, line.data, "not valid JSON (%.*s)", reason ? (int)strcspn(reason, ".\n") : 0,
               reason ? reason : "");
    yajl_free_error(parser, (unsigned char *)reason);
    return false;
}

static bool find_value(chunk *self, search *state, bg_key line, bg_key *value) {
    yajl_handle parser = state->parser;
    state->value_start = self->values.size;
    state->line = line.data;
    state->found = false;
    state->objects = 0;
    /* The newline ends any token, so that none runs on into the next line. */
    yajl_status status = yajl_parse(parser, line.data, line.size);
    if (status == yajl_status_ok)
        status = yajl_parse(parser, (const unsigned char *)"\n", 1);
    if (status == yajl_status_error)
        return fail_syntax(self, parser, line);
    if (status != yajl_status_ok || state->depth != 0 || state->objects != 1)
        return chunk_fail(self, line.data, "%s", state->problem);
    if (!state->found)
        return chunk_fail(self, line.data, "the record has no field '%s'",
                          (const char *)state->path.data);
    *value = slice_after(slice_of(&self->values), state->value_start);
    return true;
}

static void select_values(chunk *self, search *state, bool keep_empty) {
    key_list lines = chunk_refine(self);
    for (size_t i = 0; i < lines.count; i++) {
        bg_key value = slice_trim(lines.keys[i]);
        bool blank = value.size == 0;
        if (!blank && !find_value(self, state, lines.keys[i], &value))
            return;
        if (!chunk_add_value(self, value, blank, lines.records[i], keep_empty))
            return;
    }
}

void json_select_field(chunk *self, const input_options *options) {
    search state = {.path = {options->field, strlen(options->field)},
                    .values = &self->values,
                    .problem = "expected one JSON object on each line, as `jq -c` writes them"};
    /* No value is longer than its record, so the buffer never moves. */
    yajl_handle parser = buffer_reserve(&self->values, self->text.size)
                             ? yajl_alloc(&callbacks, NULL, &state)
                             : NULL;
    if (!parser) {
        self->found.count = 0;
        chunk_fail(self, NULL, NO_MEMORY);
        return;
    }
    yajl_config(parser, yajl_allow_multiple_values, 1);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    state.parser = parser;
    select_values(self, &state, options->keep_empty);
    yajl_free(parser);
}
