/* An exact multiset, and the answers that it allows a filter to give. */
#pragma once

#include "scratch.h"

#include <unistd.h>

enum { UNIVERSE = 400 };

/* At this rate no sequence meets a false positive, so "absent" is checked as well. */
#define EXACT_RATE 1e-12

/* An even key is an integer, and so also its 8 bytes. An odd one is text, of 1 to 150 digits. */
static struct {
    uint64_t integers[UNIVERSE];
    char texts[UNIVERSE][160];
    bg_key keys[UNIVERSE];
} universe;

static inline void make_universe(void) {
    for (int id = 0; id < UNIVERSE; id++) {
        universe.integers[id] = (uint64_t)id << id % 3 * 24;
        snprintf(universe.texts[id], sizeof universe.texts[id], "%0*d", id / 2 % 150, id);
        universe.keys[id] =
            id % 2 ? text_key(universe.texts[id]) : (bg_key){&universe.integers[id], 8};
    }
}

typedef struct history {
    uint64_t times, most_times;
    uint64_t add_number;
    uint64_t added_at, latest_when_added; /* these differ if the clock had stepped back */
} history;

typedef struct model {
    history keys[UNIVERSE];
    uint64_t adds;
} model;

typedef struct subject {
    bg_filter *filter;
    void *borrowed;
    model model;
} subject;

typedef struct run {
    bg_options options;
    subject subjects[2];
    uint64_t random, digest;
    uint64_t now, latest; /* milliseconds */
    int step;
    char path[64];
} run;

static inline size_t pick(run *r, size_t choices) {
    return (next_random(&r->random) >> 32) % choices;
}

static inline uint64_t tell_time(void *r) { return ((const run *)r)->now; }

static inline void record(run *r, uint64_t value) {
    r->digest = (r->digest ^ value) * 0x100000001b3;
}

static inline void replace_filter(subject *s, bg_filter *filter, model contents) {
    bg_free(s->filter);
    free(s->borrowed);
    s->filter = filter;
    s->borrowed = NULL;
    s->model = contents;
}

static inline void set_times(history *key, uint64_t times) {
    key->times = times;
    key->most_times = times > key->most_times ? times : key->most_times;
}

static inline void note_added(const run *r, subject *s, size_t id, uint64_t times) {
    history *key = &s->model.keys[id];
    set_times(key, key->times + times);
    key->add_number = ++s->model.adds;
    key->added_at = r->now;
    key->latest_when_added = r->latest;
}

static inline void note_merged(subject *s, const subject *other, bg_ability how) {
    for (size_t id = 0; id < UNIVERSE; id++) {
        history *ours = &s->model.keys[id], theirs = other->model.keys[id];
        ours->most_times =
            theirs.most_times > ours->most_times ? theirs.most_times : ours->most_times;
        set_times(ours,
                  how == BG_CAN_UNION ? ours->times + theirs.times : ours->times && theirs.times);
    }
}

/* Whether a key must be present, or must be absent from a filter with no false positives. */
typedef enum verdict { PRESENT, ABSENT, EITHER } verdict;

static inline verdict by_age(uint64_t most_age, uint64_t least_age, uint64_t window) {
    return most_age < window ? PRESENT : least_age >= 2 * window ? ABSENT : EITHER;
}

static inline bool has_stuck(const bg_info *info, const history *key) {
    return strcmp(info->kind, "cuckoo") != 0 && info->max_count &&
           key->most_times >= info->max_count;
}

static inline verdict judge(const run *r, const subject *s, size_t id) {
    const history *key = &s->model.keys[id];
    bg_info info = bg_describe(s->filter);
    if (key->times == 0)
        return has_stuck(&info, key) ? EITHER : ABSENT;
    if (!(info.abilities & BG_CAN_FORGET))
        return PRESENT;
    uint64_t adds_since = s->model.adds - key->add_number;
    if (info.window_seconds == 0)
        return r->options.fit ? EITHER : by_age(adds_since, adds_since, info.capacity);
    uint64_t since_latest = r->now > key->latest_when_added ? r->now - key->latest_when_added : 0;
    return by_age(r->latest - key->added_at, since_latest, (uint64_t)(info.window_seconds * 1000));
}

#define require_of_key(condition, r, id)                                                           \
    require(condition, "%s at rate %g on %s, step %d, key %zu: %s", (r)->options.kind,             \
            (r)->options.fp_rate, (r)->options.kernel, (r)->step, id, #condition)

static inline void check_answer(run *r, const subject *s, size_t id, bool answer) {
    verdict wanted = judge(r, s, id);
    require_of_key(answer || wanted != PRESENT, r, id);
    require_of_key(!answer || wanted != ABSENT || r->options.fp_rate != EXACT_RATE, r, id);
    record(r, answer);
}

static inline void check_count(run *r, const subject *s, size_t id, uint64_t times) {
    const history *key = &s->model.keys[id];
    bg_info info = bg_describe(s->filter);
    bool stuck = has_stuck(&info, key);
    require_of_key(info.k || times >= (stuck ? info.max_count : key->times), r, id);
    require_of_key(times == key->times || stuck || r->options.fp_rate != EXACT_RATE, r, id);
    record(r, times);
}

static inline void check_every_key(run *r, const subject *s) {
    if (!bg_describe(s->filter).finished)
        return;
    bool answers[UNIVERSE];
    assert_ok(bg_may_contain_many(s->filter, universe.keys, UNIVERSE, answers));
    for (size_t id = 0; id < UNIVERSE; id++)
        check_answer(r, s, id, answers[id]);
}
