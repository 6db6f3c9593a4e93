/* Room is made by a breadth-first search for a chain of moves. The search only reads, so a failure
 * loses nothing, and it draws no random numbers, so equal tables change alike. */
#include "kinds/cuckoo/entries.h"

/* At capacity a search of distinct keys visits a few buckets, and one of doubled keys up to a few
 * hundred. The limit is what a failed add costs. */
enum { MAX_VISITS = 1024, NO_PARENT = MAX_VISITS };

/* A bucket that is to receive the entry at `slot` of its parent, and lacks `lacking` slots for it.
 */
typedef struct visit {
    uint64_t index;
    uint16_t parent;
    uint8_t slot;
    int8_t lacking;
} visit;

static unsigned slots_of(bg_entry entry) { return entry.copies > 1 ? 2 : 1; }

static unsigned used_in(const uint8_t *bucket) { return bg_slots_used(bg_load64(bucket)); }

static void append(const bg_buckets *table, uint8_t *bucket, bg_entry entry) {
    unsigned slot = used_in(bucket);
    bg_set_slot(table, bucket, slot, entry.tag, entry.rest);
    if (entry.copies > 1)
        bg_set_slot(table, bucket, slot + 1, entry.copies, 0);
}

/* Takes out an entry, and closes the gap. */
static bg_entry take(const bg_buckets *table, bg_place place) {
    bg_entry entry = bg_entry_at(table, place);
    uint8_t *bucket = place.bucket;
    unsigned gap = slots_of(entry);
    for (unsigned to = place.slot; to + gap < BG_BUCKET_SLOTS; to++)
        bg_set_slot(table, bucket, to, bucket[to + gap], bg_rest_at(table, bucket, to + gap));
    for (unsigned to = BG_BUCKET_SLOTS - gap; to < BG_BUCKET_SLOTS; to++)
        bg_set_slot(table, bucket, to, 0, 0);
    return entry;
}

static visit visit_for(const bg_buckets *table, uint64_t index, bg_entry entry, unsigned parent,
                       unsigned slot) {
    int lacking = (int)(used_in(bg_bucket(table, index)) + slots_of(entry)) - BG_BUCKET_SLOTS;
    return (visit){index, parent, slot, (int8_t)lacking};
}

static bool is_on_path(const visit *visits, unsigned last, uint64_t index) {
    for (; last != NO_PARENT; last = visits[last].parent)
        if (visits[last].index == index)
            return true;
    return false;
}

/* Finds a bucket that lacks nothing, or returns one that still does. `visits` starts with two. */
static visit search(const bg_buckets *table, visit *visits) {
    unsigned count = 2;
    for (unsigned at = 0; at < count; at++) {
        bg_place place = {bg_bucket(table, visits[at].index), 0};
        for (unsigned used = used_in(place.bucket); place.slot < used;) {
            bg_entry entry = bg_entry_at(table, place);
            uint64_t other = bg_other_bucket(table, visits[at].index, entry.tag);
            visit next = visit_for(table, other, entry, at, place.slot);
            place.slot += slots_of(entry);
            if ((int)slots_of(entry) < visits[at].lacking || is_on_path(visits, at, other))
                continue;
            if (next.lacking <= 0)
                return next;
            if (count < MAX_VISITS)
                visits[count++] = next;
        }
    }
    return visits[0];
}

bool bg_insert_entry(const bg_buckets *table, bg_home home, bg_entry entry) {
    visit visits[MAX_VISITS];
    visits[0] = visit_for(table, home.first, entry, NO_PARENT, 0);
    visits[1] = visit_for(table, home.second, entry, NO_PARENT, 0);
    visit last =
        visits[bg_load64(bg_bucket(table, home.second)) < bg_load64(bg_bucket(table, home.first))];
    if (last.lacking > 0)
        last = search(table, visits);
    if (last.lacking > 0)
        return false;
    for (; last.parent != NO_PARENT; last = visits[last.parent]) {
        bg_place from = {bg_bucket(table, visits[last.parent].index), last.slot};
        append(table, bg_bucket(table, last.index), take(table, from));
    }
    append(table, bg_bucket(table, last.index), entry);
    return true;
}

bool bg_recount_entry(const bg_buckets *table, bg_home home, bg_place place, unsigned copies) {
    uint8_t before[BG_BUCKET_SLOTS + BG_MAX_REST_BITS];
    memcpy(before, place.bucket, bg_bucket_bytes(table));
    bg_entry entry = take(table, place);
    entry.copies = copies;
    if (copies == 0 || bg_insert_entry(table, home, entry))
        return true;
    memcpy(place.bucket, before, bg_bucket_bytes(table));
    return false;
}
