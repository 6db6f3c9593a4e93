/* BF.MERGE destination source... */
#include "commands/commands.h"
#include "host/runtime.h"

/* The sources may share items, so the new count is an estimate from the bits. It lies between the
 * larger count and their sum. */
static const char *unite(const request *r, value *merged, const value *source) {
    budget_for_command(r->context, 0);
    bg_status status = bg_union(merged->filter, source->filter);
    if (status != BG_OK)
        return status == BG_NO_MEMORY ? no_memory_error(r) : library_error(r);
    uint64_t ours = merged->counters.items, theirs = source->counters.items;
    uint64_t estimate = count_items(merged->filter), least = ours > theirs ? ours : theirs;
    if (estimate < least)
        estimate = least;
    merged->counters.items = estimate < ours + theirs ? estimate : ours + theirs;
    return NULL;
}

static const char *unite_sources(request *r, value *merged) {
    while (r->words.count > 0) {
        value *source;
        const char *error = find_source(r, next_word(&r->words), &source);
        if (!error)
            error = unite(r, merged, source);
        if (error)
            return error;
    }
    bool overfull = !is_replay(r->context) && bg_check_capacity(merged->filter) != BG_OK;
    return overfull ? "ERR together the filters hold more than their capacity" : NULL;
}

/* It works on a copy, so that a source that does not fit leaves the destination as it was. */
const char *bf_merge(request *r) {
    value *first = r->value;
    const char *error = first ? NULL : find_source(r, next_word(&r->words), &first);
    if (error)
        return error;
    budget_for_command(r->context, 0);
    value *merged = copy_value(first);
    if (!merged)
        return no_memory_error(r);
    error = unite_sources(r, merged);
    if (error) {
        free_value(merged);
        return error;
    }
    replace_value(r, merged);
    note_change(r, "merge");
    redis.ReplicateVerbatim(r->context);
    return reply_ok(r);
}
