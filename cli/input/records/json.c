/* yajl gives a number as it is written, so that an integer of any size stays exact. */
#include "json.h"

#include <yajl/yajl_parse.h>

enum { MAX_DEPTH = 1000 };

static const char no_memory[] = NO_MEMORY;

/* The search for one field in a line. */
typedef struct field {
    bg_key path;
    bool found;
    size_t start, size; /* of its value, in the search's `values` */

    size_t on_path; /* how many of the open objects lead to the field */
    /* How much of the path leads to each of those, and to the value that comes next; 0 if none. */
    size_t matched[MAX_DEPTH + 1], next_matched;
} field;

typedef struct search {
    yajl_handle parser;
    const char *line;
    buffer values;
    const char *problem;
    size_t depth, objects;
    field *fields, *fields_end;
} search;

static bool at_field(const field *each) { return each->next_matched == each->path.size + 1; }

static bool at_any_field(const search *self) {
    for (const field *each = self->fields; each < self->fields_end; each++)
        if (at_field(each))
            return true;
    return false;
}

static int refuse(search *self, const char *problem) {
    self->problem = problem;
    return 0;
}

/* If a name is repeated, its last value counts, as in jq and JavaScript. */
static int on_text(void *context, const char *text, size_t size) {
    search *self = context;
    for (field *each = self->fields; each < self->fields_end; each++) {
        if (at_field(each)) {
            each->found = true;
            each->start = self->values.size;
            each->size = size;
            if (!buffer_append(&self->values, text, size))
                return refuse(self, no_memory);
        }
        each->next_matched = 0;
    }
    return self->depth > 0;
}

/* The code unit of the \u escape at `at`, or 0. The parser has checked its digits. */
static long escaped_unit(const char *at) {
    if (at[0] != '\\' || at[1] != 'u')
        return 0;
    char digits[5] = "";
    memcpy(digits, at + 2, 4);
    return strtol(digits, NULL, 16);
}

/* Checks the string that was just parsed: yajl turns every lone surrogate into the same '?'. */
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
    if (at_any_field(context) && has_half_a_pair(context))
        return refuse(context, "the field holds half a surrogate pair, which is no character");
    return on_text(context, (const char *)text, size);
}

static int on_null(void *context) {
    search *self = context;
    for (field *each = self->fields; each < self->fields_end; each++)
        if (each->next_matched) /* the field, or an object on the way to it */
            each->next_matched = each->path.size + 1;
    return on_text(self, "", 0);
}

static int on_boolean(void *context, int value) {
    const char *text = value ? "true" : "false";
    return on_text(context, text, strlen(text));
}

/* A name may hold dots, as in logs that flatten their objects. */
static int on_name(void *context, const unsigned char *name, size_t size) {
    search *self = context;
    for (field *each = self->fields; each < self->fields_end; each++) {
        if (self->depth != each->on_path)
            continue;
        size_t matched = each->matched[self->depth];
        bg_key rest = slice_after(each->path, matched);
        const char *text = rest.data;
        if (size <= rest.size && (size == rest.size || text[size] == '.') &&
            memcmp(text, name, size) == 0)
            each->next_matched = matched + size + 1;
    }
    return 1;
}

static int enter(search *self, bool is_object) {
    if (at_any_field(self))
        return refuse(self, "the field is an object or an array; name a value inside it");
    if (++self->depth > MAX_DEPTH)
        return refuse(self, "the JSON is nested more than 1000 deep");
    for (field *each = self->fields; each < self->fields_end; each++) {
        if (is_object && (self->depth == 1 || each->next_matched))
            each->matched[each->on_path = self->depth] = each->next_matched;
        each->next_matched = 0;
    }
    return 1;
}

static int on_object(void *context) {
    search *self = context;
    self->objects += self->depth == 0;
    return enter(self, true);
}

static int on_array(void *context) {
    search *self = context;
    return self->depth > 0 && enter(self, false);
}

static int on_end(void *context) {
    search *self = context;
    for (field *each = self->fields; each < self->fields_end; each++)
        each->on_path -= each->on_path == self->depth;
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

static bool start_line(search *self, bg_key line) {
    self->line = line.data;
    self->problem = "expected one JSON object on each line, as `jq -c` writes them";
    self->values.size = self->depth = self->objects = 0;
    for (field *each = self->fields; each < self->fields_end; each++) {
        each->found = false;
        each->on_path = each->next_matched = 0;
    }
    if (!self->parser && (self->parser = yajl_alloc(&callbacks, NULL, self))) {
        yajl_config(self->parser, yajl_allow_multiple_values, 1);
        yajl_config(self->parser, yajl_dont_validate_strings, 1);
    }
    return self->parser != NULL;
}

/* A parser that has failed cannot go on, so the next line gets a new one. */
static bool refuse_line(chunk *into, search *self, yajl_status status, bg_key record) {
    char *reason = status == yajl_status_error
                       ? (char *)yajl_get_error(self->parser, 0, NULL, 0) /* it quotes no text */
                       : NULL;
    bool skipped;
    if (reason)
        skipped = chunk_refuse(into, record, "not valid JSON (%.*s)", (int)strcspn(reason, ".\n"),
                               reason);
    else if (self->problem == no_memory)
        skipped = chunk_fail(into, NULL, NO_MEMORY);
    else
        skipped = chunk_refuse(into, record, "%s", self->problem);
    yajl_free_error(self->parser, (unsigned char *)reason);
    yajl_free(self->parser);
    self->parser = NULL;
    return skipped;
}

static bool add_line(chunk *into, search *self, bg_key line, bg_key record, bool keep_empty) {
    if (slice_trim(line).size == 0)
        return chunk_add_value(into, NULL, 0, true, record, keep_empty);
    if (!start_line(self, line))
        return chunk_fail(into, NULL, NO_MEMORY);
    /* The newline ends any token, so that none runs on into the next line. */
    yajl_status status = yajl_parse(self->parser, line.data, line.size);
    if (status == yajl_status_ok)
        status = yajl_parse(self->parser, (const unsigned char *)"\n", 1);
    if (status != yajl_status_ok || self->depth != 0 || self->objects != 1)
        return refuse_line(into, self, status, record);

    bg_key parts[INPUT_MAX_PARTS];
    size_t count = 0;
    for (const field *each = self->fields; each < self->fields_end; each++) {
        if (!each->found)
            return chunk_refuse(into, record, "the record has no field '%s'",
                                (const char *)each->path.data);
        parts[count++] = (bg_key){self->values.data + each->start, each->size};
    }
    return chunk_add_value(into, parts, count, false, record, keep_empty);
}

void json_select_fields(chunk *self, const input_options *options) {
    key_list lines = chunk_refine(self);
    search state = {.fields = calloc(options->fields.count, sizeof(field))};
    if (!state.fields) {
        chunk_fail(self, NULL, NO_MEMORY);
        return;
    }
    state.fields_end = state.fields + options->fields.count;
    for (size_t i = 0; i < options->fields.count; i++)
        state.fields[i].path = (bg_key){options->fields.items[i], strlen(options->fields.items[i])};
    for (size_t i = 0; i < lines.count; i++)
        if (!add_line(self, &state, lines.keys[i], lines.records[i], options->keep_empty))
            break;
    if (state.parser)
        yajl_free(state.parser);
    buffer_free(&state.values);
    free(state.fields);
}
