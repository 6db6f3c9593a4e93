/* The rules for a published list as a whole. Its key type knows the syntax of its lines. */
#include "keys/key_type.h"
#include "keys/slice.h"

#include <inttypes.h>

enum { INSPECTED_LINES = 1000, RANGE_DIGITS = 5 };

/* Have I Been Pwned serves a file for each five leading hex digits, and leaves those out of it. */
static void find_range(const char *path, char range[RANGE_DIGITS + 1]) {
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\')
        name--;
    if (strspn(name, "0123456789ABCDEFabcdef") == RANGE_DIGITS &&
        (name[RANGE_DIGITS] == '.' || name[RANGE_DIGITS] == '\0'))
        memcpy(range, name, RANGE_DIGITS);
}

bg_status bg_list_begin(const bg_filter *filter, const char *path, uint64_t min_count,
                        bg_list *list) {
    *list = (bg_list){.syntax = filter->key_type->list_syntax,
                      .min_count = min_count,
                      .lines_to_inspect = filter->has_default_keys ? INSPECTED_LINES : 0};
    if (min_count && list->syntax != BG_DIGEST_LIST)
        return bg_fail(BG_INVALID, "a least count is for lists of sha1 or ntlm keys");
    if (path && list->syntax == BG_DIGEST_LIST)
        find_range(path, list->range);
    return BG_OK;
}

static bg_status read_plain_line(const bg_list_line *line) {
    const bg_key_type *type = line->filter->key_type;
    bg_key text = line->text;
    if (text.size == 0 || (type->prepare && type != &bg_utf16_keys && bg_trim(text).size == 0))
        return BG_OK;
    if (line->list->lines_to_inspect > 0) {
        line->list->lines_to_inspect--;
        if (bg_type_that_claims(text))
            return bg_fail(BG_AMBIGUOUS, "this looks like a blocklist, but no key type was named");
    }
    if (type->prepare)
        BG_TRY(type->prepare(line->filter, text, false, bg_ignore_key, NULL));
    bg_list_found(line, text);
    return BG_OK;
}

bg_status bg_list_read(const bg_filter *filter, bg_list *list, bg_key line, bg_key_callback *found,
                       void *context) {
    bool has_key = false;
    bg_list_line job = {filter, list, line, found, context, &has_key};
    const bg_key_type *type = filter->key_type;
    bg_status status = type->read_line ? type->read_line(&job) : read_plain_line(&job);
    list->counts.entries += has_key;
    list->counts.rules += status == BG_UNSUPPORTED;
    list->counts.junk += status == BG_BAD_KEY;
    return status;
}

bg_status bg_list_end(const bg_filter *filter, const bg_list_counts *counts) {
    uint64_t understood = counts->entries + counts->rules;
    if (counts->junk > understood)
        return bg_fail(BG_BAD_KEY, "mostly junk: %" PRIu64 " of %" PRIu64 " entries are no %s",
                       counts->junk, counts->junk + understood, filter->key_type->name);
    if (counts->entries == 0 && counts->rules > 0)
        return bg_fail(BG_UNSUPPORTED,
                       "no usable rule: a filter of %s keys can express none of the %" PRIu64
                       " in this list",
                       filter->key_type->name, counts->rules);
    return BG_OK;
}

typedef struct slicer {
    bg_key line;
    bg_key_callback *found;
    void *context;
    bool lost_key;
} slicer;

static void pass_slice(void *context, bg_key key) {
    slicer *self = context;
    if ((uintptr_t)key.data - (uintptr_t)self->line.data < self->line.size)
        self->found(self->context, key);
    else
        self->lost_key = true;
}

bg_status bg_split_list_line(const bg_filter *filter, bg_key line, bg_key_callback *found,
                             void *context) {
    bg_list list = {.syntax = filter->key_type->list_syntax};
    slicer self = {line, found, context, false};
    if (list.syntax == BG_BLOCKLIST)
        BG_TRY(bg_list_read(filter, &list, line, pass_slice, &self));
    else
        found(context, line);
    return self.lost_key ? bg_fail(BG_UNSUPPORTED, "a resolver's line needs bg_list_read") : BG_OK;
}
