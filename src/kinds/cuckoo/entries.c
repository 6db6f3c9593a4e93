/* Room is made by a breadth-first search for a chain of moves. The search only reads, so a failure
 * loses nothing, and it draws no random numbers, so equal tables change alike. */
#include "kinds/cuckoo/entries.h"

/* At capacity a search of distinct keys visits a few buckets, and one of doubled keys up to a few
 * hundred. The limit is what a failed add costs. */
enum { MAX_VISITS = 1024, NO_PARENT = MAX_VISITS };

/* A bucket that is to receive the entry at `slot` of its parent, and is `lacking` slots short. */
typedef struct visit {
    uint64_t index;
    uint16_t parent;
    uint8_t slot;
    int8_t lacking;
} visit;

/* A fingerprint with its counter, if it has one. */
typedef struct slot_entry {
    uint64_t rest;
    uint8_t tag, copies;
} slot_entry;

BG_INLINE slot_entry entry_at(const bg_buckets *table, bg_place place) {
    unsigned next = place.slot + 1;
    bool counted = next < BG_BUCKET_SLOTS && bg_rest_at(table, place.bucket, next) == 0 &&
                   place.bucket[next] > 1;
    return (slot_entry){bg_rest_at(table, place.bucket, place.slot), place.bucket[place.slot],
                        counted ? place.bucket[next] : 1};
}

static unsigned slots_of(slot_entry entry) { return entry.copies > 1 ? 2 : 1; }

static bg_home home_of(const bg_buckets *table, const bg_fingerprint *key) {
    return (bg_home){bg_bucket(table, key->first), bg_bucket(table, key->second)};
}

static unsigned used_in(const uint8_t *bucket) { return bg_slots_used(bg_load64(bucket)); }

static void append(const bg_buckets *table, uint8_t *bucket, slot_entry entry) {
    unsigned slot = used_in(bucket);
    bg_set_slot(table, bucket, slot, entry.tag, entry.rest);
    if (entry.copies > 1)
        bg_set_slot(table, bucket, slot + 1, entry.copies, 0);
}

/* Takes out an entry. The last slot closes the gap, unless that would part a counter from its
 * fingerprint; then the later slots all move up. */
BG_INLINE slot_entry take(const bg_buckets *table, bg_place place) {
    slot_entry entry = entry_at(table, place);
    uint8_t *bucket = place.bucket;
    unsigned gap = slots_of(entry), left = used_in(bucket) - gap;
    uint64_t last_rest = bg_rest_at(table, bucket, left);
    if (gap == 1 && last_rest != 0)
        bg_set_slot(table, bucket, place.slot, bucket[left], last_rest);
    else
        for (unsigned to = place.slot; to < left; to++)
            bg_set_slot(table, bucket, to, bucket[to + gap], bg_rest_at(table, bucket, to + gap));
    for (unsigned to = left; to < left + gap; to++)
        bg_set_slot(table, bucket, to, 0, 0);
    return entry;
}

static visit visit_for(const bg_buckets *table, uint64_t index, slot_entry entry, unsigned parent,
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

/* Two copies of a fingerprint lead to the same place. */
static bool is_among(const visit *visits, unsigned first, unsigned end, visit next) {
    for (unsigned i = first; i < end; i++)
        if (visits[i].index == next.index && visits[i].lacking <= next.lacking)
            return true;
    return false;
}

/* Finds a bucket that lacks nothing, or returns one that still does. `visits` starts with two. */
static visit search(const bg_buckets *table, visit *visits) {
    unsigned count = 2;
    for (unsigned at = 0; at < count; at++) {
        unsigned first_child = count;
        bg_place place = {bg_bucket(table, visits[at].index), 0};
        for (unsigned used = used_in(place.bucket); place.slot < used;) {
            slot_entry entry = entry_at(table, place);
            uint64_t other = bg_other_bucket(table, visits[at].index, entry.tag);
            visit next = visit_for(table, other, entry, at, place.slot);
            place.slot += slots_of(entry);
            if ((int)slots_of(entry) < visits[at].lacking || is_on_path(visits, at, other))
                continue;
            if (next.lacking <= 0)
                return next;
            if (count < MAX_VISITS && !is_among(visits, first_child, count, next))
                visits[count++] = next;
        }
    }
    return visits[0];
}

static bool insert(const bg_buckets *table, const bg_fingerprint *key, uint8_t copies) {
    slot_entry entry = {key->rest, key->tag, copies};
    bg_home home = home_of(table, key);
    visit visits[MAX_VISITS];
    visits[0] = visit_for(table, key->first, entry, NO_PARENT, 0);
    visits[1] = visit_for(table, key->second, entry, NO_PARENT, 0);
    visit last = visits[bg_load64(home.second) < bg_load64(home.first)];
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

BG_INLINE void prefetch_bucket(const bg_buckets *table, uint64_t index) {
    bg_prefetch(bg_bucket(table, index));
    bg_prefetch(bg_bucket(table, index) + bg_bucket_reach(table) - 1);
}

void bg_prefetch_moves(const bg_buckets *table, bg_hashes keys, const bg_homes *homes) {
    for (size_t i = 0; i < keys.count; i++) {
        const uint8_t *first = table->data + homes->first[i],
                      *second = table->data + homes->second[i];
        if (bg_min(first[BG_BUCKET_SLOTS - 1], second[BG_BUCKET_SLOTS - 1]) == 0)
            continue;
        bg_fingerprint key = bg_fingerprint_of(table, (bg_hash){keys.low[i], keys.high[i]});
        for (unsigned slot = 0; slot < BG_BUCKET_SLOTS; slot++) {
            prefetch_bucket(table, bg_other_bucket(table, key.first, first[slot]));
            prefetch_bucket(table, bg_other_bucket(table, key.second, second[slot]));
        }
    }
}

static uint64_t matches_of(bg_home home, const bg_fingerprint *key) {
    return bg_match_tags(bg_load64(home.first), bg_load64(home.second), bg_eight_tags(key->tag));
}

static bg_place find(const bg_buckets *table, const bg_fingerprint *key) {
    bg_home home = home_of(table, key);
    return bg_find_rest(table, home, matches_of(home, key), key->rest);
}

unsigned bg_count_copies(const bg_buckets *table, const bg_fingerprint *key) {
    bg_home home = home_of(table, key);
    unsigned copies = 0;
    for (uint64_t left = matches_of(home, key); left; left &= left - 1) {
        bg_place place = bg_find_rest(table, home, left & -left, key->rest);
        copies += place.bucket ? entry_at(table, place).copies : 0;
    }
    return bg_min(copies, BG_MAX_COPIES);
}

size_t bg_remove_singles(const bg_buckets *buckets, const bg_homes *homes, size_t start,
                         size_t end) {
    bg_buckets table = *buckets; /* a copy stays in registers */
    for (size_t i = start; i < end; i++) {
        bg_home home = {table.data + homes->first[i], table.data + homes->second[i]};
        uint64_t matches =
            bg_match_tags(bg_load64(home.first), bg_load64(home.second), homes->eight_tags[i]);
        bg_place place = bg_find_rest(&table, home, matches, homes->rest[i]);
        if (!place.bucket || entry_at(&table, place).copies > 1)
            return i;
        unsigned found = 8 * place.slot + 6 + (place.bucket != home.first);
        if (bg_find_rest(&table, home, matches >> found >> 1 << 1 << found, homes->rest[i]).bucket)
            return i;
        take(&table, place);
    }
    return end;
}

/* Takes out every copy and stores them afresh. Of two plain copies, neither has to move others. */
static bool rewrite(const bg_buckets *table, const bg_fingerprint *key, unsigned copies) {
    for (bg_place place; (place = find(table, key)).bucket;)
        take(table, place);
    for (unsigned each = copies > 2 ? copies : 1; copies > 0; copies -= each)
        if (!insert(table, key, each))
            return false;
    return true;
}

bool bg_set_copies(const bg_buckets *table, const bg_fingerprint *key, unsigned old,
                   unsigned copies) {
    if (old < copies && copies <= 2)
        return insert(table, key, 1);
    bg_home home = home_of(table, key);
    uint8_t before[2][BG_TAG_BITS + BG_MAX_REST_BITS];
    memcpy(before[0], home.first, bg_bucket_bytes(table));
    memcpy(before[1], home.second, bg_bucket_bytes(table));
    if (rewrite(table, key, copies))
        return true;
    memcpy(home.first, before[0], bg_bucket_bytes(table));
    memcpy(home.second, before[1], bg_bucket_bytes(table));
    return false;
}
