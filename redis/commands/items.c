#include "commands/items.h"

#include "commands/commands.h"

#include <string.h>

void reply_flag(const request *r, bool flag) { redis.ReplyWithBool(r->context, flag); }

/* ---- Looking up ---- */

static const char *look_up(request *r, bool as_array) {
    size_t count = r->words.count;
    bool *answers = scratch(r, count, sizeof *answers);
    if (!r->value)
        memset(answers, false, count);
    else if (bg_may_contain_many(r->value->filter, items_of(r), count, answers) != BG_OK)
        return library_error(r);
    if (as_array)
        redis.ReplyWithArray(r->context, (long)count);
    for (size_t i = 0; i < count; i++)
        reply_flag(r, answers[i]);
    return NULL;
}

const char *look_up_one(request *r) {
    if (!r->value || !r->value->is_scalable)
        return look_up(r, false);
    bg_key item = bytes_of(*r->words.words);
    reply_flag(r, bg_may_contain(r->value->filter, item.data, item.size));
    return NULL;
}

const char *look_up_many(request *r) { return look_up(r, true); }

const char *count_each(request *r) {
    size_t count = r->words.count;
    uint64_t *times = scratch(r, count, sizeof *times);
    if (bg_count_many(r->value->filter, items_of(r), count, times) != BG_OK)
        return library_error(r);
    redis.ReplyWithArray(r->context, (long)count);
    for (size_t i = 0; i < count; i++)
        reply_count(r, times[i]);
    return NULL;
}

/* ---- Adding ---- */

const char *read_increments(const request *r, const number_rule *rule, increments *found) {
    if (r->words.count % 2 != 0)
        return WRONG_ARITY;
    size_t count = r->words.count / 2;
    *found =
        (increments){scratch(r, count, sizeof(bg_key)), scratch(r, count, sizeof(uint64_t)), count};
    for (size_t i = 0; i < count; i++) {
        long long step;
        const char *error = read_number(r->words.words[2 * i + 1], rule, &step);
        if (error)
            return error;
        found->items[i] = bytes_of(r->words.words[2 * i]);
        found->times[i] = (uint64_t)step;
    }
    return NULL;
}

typedef struct progress {
    request *request;
    const addition *how;
    const bg_key *items;
    bool *seen;
    size_t next;
    uint64_t room;
    additions made;
} progress;

static void accept_items(progress *p, size_t count) {
    additions made = p->made;
    for (size_t i = p->next; i < p->next + count; i++) {
        bool is_new = !p->seen[i];
        p->how->reply_added(p->request, is_new);
        made.new_items += is_new;
        made.changes.words[made.changes.count] = p->request->words.words[i];
        made.changes.count += is_new | p->how->seen_matters;
    }
    p->room -= made.new_items - p->made.new_items;
    p->made = made;
    p->next += count;
}

static bg_status add_batch(progress *p, size_t count) {
    bg_filter *filter = p->request->value->filter;
    const bg_key *items = p->items + p->next;
    bg_status status = p->how->test_first
                           ? bg_test_and_add_many(filter, items, count, p->seen + p->next)
                           : bg_add_many(filter, items, count);
    accept_items(p, status == BG_OK ? count : bg_last_error()->key_index);
    return status;
}

/* A filter with no room still answers for an item that it holds. */
static bg_status add_if_absent(progress *p) {
    if (!p->how->test_first && !p->how->only_absent)
        return BG_FULL; /* it has to store a copy */
    bg_filter *filter = p->request->value->filter;
    bg_status status = bg_may_contain_many(filter, p->items + p->next, 1, p->seen + p->next);
    if (status == BG_OK && !p->seen[p->next])
        status = p->room ? bg_add_many(filter, p->items + p->next, 1) : BG_FULL;
    if (status == BG_OK)
        accept_items(p, 1);
    return status;
}

static uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }

additions add_items(request *r, const addition *how) {
    size_t count = r->words.count;
    progress p = {
        .request = r,
        .how = how,
        .room = how->room,
        .items = items_of(r),
        .seen = memset(scratch(r, count, sizeof(bool)), false, count),
        .made.changes.words = (redis_string **)scratch(r, count, sizeof(redis_string *)),
    };
    /* Each answer may depend on the add before it, but the buckets can all be fetched at once. */
    if (how->only_absent && count > 1)
        bg_may_contain_many(r->value->filter, p.items, count, p.seen);
    /* After a refusal the batches start small again, so that no item is hashed many times. */
    for (size_t batch = count; p.next < count;) {
        uint64_t room = p.room;
        bg_status status = room && !how->only_absent
                               ? add_batch(&p, least(least(batch, count - p.next), room))
                               : add_if_absent(&p);
        batch = status == BG_OK ? least(2 * batch, count) : 1;
        if (status != BG_OK) {
            how->reply_refused(r, status);
            /* Each try at growing or making room costs as much as hundreds of adds. */
            if (status == BG_NO_MEMORY ||
                (status == BG_FULL && room && how->is_full && how->is_full(r, p.items[p.next])))
                p.room = 0;
            p.next++;
        }
    }
    if (p.made.changes.count > 0)
        note_change(r, "add");
    return p.made;
}
