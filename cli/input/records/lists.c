#include "lists.h"

enum { SHA1_DIGITS = 40, NTLM_DIGITS = 32 };

list_rules list_rules_for(const input_options *options) {
    const char *type = options->list_for ? bg_describe(options->list_for).keys : "bytes";
    list_rules rules = {
        .key_type = type, .filter = options->list_for, .min_count = options->min_count};
    if (strcmp(type, "domain") == 0 || strcmp(type, "url") == 0) {
        rules.syntax = LIST_BLOCKLIST;
    } else if (strcmp(type, "sha1") == 0 || strcmp(type, "ntlm") == 0) {
        rules.syntax = LIST_DIGESTS;
        rules.digits = strcmp(type, "sha1") == 0 ? SHA1_DIGITS : NTLM_DIGITS;
    }
    return rules;
}

bool range_of_file(const char *path, char digits[RANGE_DIGITS + 1]) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (strspn(name, "0123456789ABCDEFabcdef") != RANGE_DIGITS ||
        (name[RANGE_DIGITS] != '.' && name[RANGE_DIGITS] != '\0'))
        return false;
    memcpy(digits, name, RANGE_DIGITS);
    digits[RANGE_DIGITS] = '\0';
    return true;
}

typedef struct blocklist_line {
    chunk *chunk;
    bg_key record;
    bool failed;
} blocklist_line;

static void add_entry(void *context, bg_key key) {
    blocklist_line *line = context;
    line->failed |= !chunk_add(line->chunk, key, line->record);
}

static void select_entries(chunk *self, const bg_filter *filter) {
    key_list lines = chunk_refine(self);
    for (size_t i = 0; i < lines.count; i++) {
        blocklist_line line = {.chunk = self, .record = lines.records[i]};
        size_t before = self->found.count;
        bg_status status = bg_split_list_line(filter, lines.keys[i], add_entry, &line);
        if (line.failed)
            return;
        if (status == BG_BAD_KEY || status == BG_UNSUPPORTED) {
            chunk_skip(self, status == BG_BAD_KEY ? SKIP_JUNK : SKIP_RULE, line.record);
        } else if (status != BG_OK) {
            chunk_fail(self, line.record.data, "%s", bg_last_error()->message);
            return;
        }
        self->understood +=
            status == BG_UNSUPPORTED || (status == BG_OK && self->found.count > before);
    }
}

static bool parse_count(bg_key text, uint64_t *count) {
    *count = 0;
    for (const char *digit = text.data; digit < slice_end(text); digit++) {
        if (*digit < '0' || *digit > '9')
            return false;
        *count = *count >= UINT64_MAX / 10 ? UINT64_MAX : *count * 10 + (uint64_t)(*digit - '0');
    }
    return text.size > 0;
}

/* Cuts the count off `line`. Returns what is wrong, or NULL. */
static const char *take_count(bg_key *line, uint64_t min_count, bool *wanted) {
    const char *colon = memchr(line->data, ':', line->size);
    *wanted = true;
    if (!colon)
        return min_count > 1 ? "--min-count needs lines of HASH:count" : NULL;
    uint64_t count;
    if (!parse_count(slice_trim(slice_between(colon + 1, slice_end(*line))), &count))
        return "expected a hash, or HASH:count";
    *wanted = count >= min_count && count > 0; /* a count of 0 marks padding */
    *line = slice_between(line->data, colon);
    return NULL;
}

static void select_digests(chunk *self, const list_rules *rules, const char *range) {
    size_t digits = rules->digits;
    key_list lines = chunk_refine(self);
    if (range[0] && !buffer_reserve(&self->digests, lines.count * digits)) {
        chunk_fail(self, NULL, NO_MEMORY);
        return;
    }
    char *spelled_out = self->digests.data;
    for (size_t i = 0; i < lines.count; i++) {
        bg_key digest = slice_trim(lines.keys[i]);
        bool wanted;
        const char *problem = take_count(&digest, rules->min_count, &wanted);
        if (problem) {
            chunk_fail(self, lines.records[i].data, "%s", problem);
            return;
        }
        digest = slice_trim(digest);
        if (range[0] && digest.size == digits - RANGE_DIGITS) {
            memcpy(spelled_out, range, RANGE_DIGITS);
            memcpy(spelled_out + RANGE_DIGITS, digest.data, digest.size);
            digest = (bg_key){spelled_out, digits};
            spelled_out += digits;
        }
        /* A hash of another length goes on whatever its count, for the key type to refuse. */
        if ((wanted || digest.size != digits) && !chunk_add(self, digest, lines.records[i]))
            return;
    }
}

void list_select_keys(chunk *self, const list_rules *rules, const char *range) {
    if (rules->syntax == LIST_BLOCKLIST)
        select_entries(self, rules->filter);
    else if (rules->syntax == LIST_DIGESTS)
        select_digests(self, rules, range);
}
