/* What the library's tests share. */
#pragma once

#include <bloomgate.h>

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef WITHOUT_CMOCKA
#include "assertions.h"
#else
#include <setjmp.h>

#include <cmocka.h>
#endif

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define TEST(name) static void name(void **state __attribute__((unused)))

/* The whole of main: RUN_TESTS(cmocka_unit_test(first), cmocka_unit_test(second)) */
#define RUN_TESTS(...)                                                                             \
    int main(void) {                                                                               \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

/* Fails the test with a message. The abort is never reached; it tells analysers so. */
#define require(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_ok(call) require((call) == BG_OK, "%s: %s", #call, bg_last_error()->message)

/* The call fails with this status, and its message has these words. */
#define assert_fails(call, status, words)                                                          \
    do {                                                                                           \
        assert_int_equal((call), (status));                                                        \
        require(strstr(bg_last_error()->message, (words)), "'%s' lacks '%s'",                      \
                bg_last_error()->message, (words));                                                \
    } while (0)

#define FOR_EACH_KIND(kind) for (size_t k = 0; ((kind) = bg_kind_name(k)); k++)

/* Keys from here up are never added. */
#define STRANGERS (UINT64_C(1) << 50)

#ifdef _WIN32
#define stpcpy(to, from) append_text(to, from)
static inline char *append_text(char *to, const char *from) { return to + sprintf(to, "%s", from); }
#endif

static inline bg_key text_key(const char *text) { return (bg_key){text, strlen(text)}; }

/* A seeded generator (xorshift64*). The state must not be zero. */
static inline uint64_t next_random(uint64_t *state) {
    *state ^= *state >> 12;
    *state ^= *state << 25;
    *state ^= *state >> 27;
    return *state * UINT64_C(0x2545f4914f6cdd1d);
}

static inline bg_filter *make_filter(bg_options options) {
    bg_filter *filter = NULL;
    bg_status status = bg_create(&options, &filter);
    if (status == BG_UNSUPPORTED && strstr(bg_last_error()->message, "this build leaves out"))
        skip();
    assert_ok(status);
    return filter;
}

static inline unsigned abilities_of(const char *kind) {
    bg_info plan;
    assert_ok(bg_plan(&(bg_options){.kind = kind, .capacity = 1000}, &plan));
    return plan.abilities;
}

/* Such a kind takes no hashes, so it cannot be fitted either. */
static inline bool stores_keys(const char *kind) { return abilities_of(kind) & BG_CAN_RANK; }

static inline bg_status remove_u64(bg_filter *filter, uint64_t key) {
    return bg_remove_many_u64(filter, &key, 1);
}

static inline uint64_t count_u64(const bg_filter *filter, uint64_t key) {
    uint64_t times = 0;
    assert_ok(bg_count_many_u64(filter, &key, 1, &times));
    return times;
}

static inline uint64_t count_text(const bg_filter *filter, const char *text) {
    uint64_t times = 0;
    assert_ok(bg_count(filter, text, strlen(text), &times));
    return times;
}

enum { RANGE_STEP = 4096 };

static inline size_t fill_range(uint64_t keys[RANGE_STEP], uint64_t first, uint64_t end) {
    size_t count = 0;
    for (; count < RANGE_STEP && first + count < end; count++)
        keys[count] = first + count;
    return count;
}

/* Adds the integers first..end-1. */
static inline void add_range(bg_filter *filter, uint64_t first, uint64_t end) {
    uint64_t keys[RANGE_STEP];
    for (; first < end; first += RANGE_STEP)
        assert_ok(bg_add_many_u64(filter, keys, fill_range(keys, first, end)));
}

/* How many of the integers first..end-1 may be present. */
static inline uint64_t hits_in_range(const bg_filter *filter, uint64_t first, uint64_t end) {
    uint64_t keys[RANGE_STEP], hits = 0;
    bool answers[RANGE_STEP];
    for (; first < end; first += RANGE_STEP) {
        size_t count = fill_range(keys, first, end);
        assert_ok(bg_may_contain_many_u64(filter, keys, count, answers));
        for (size_t i = 0; i < count; i++)
            hits += answers[i];
    }
    return hits;
}

#define assert_holds_range(filter, first, end)                                                     \
    assert_int_equal(hits_in_range(filter, first, end), (end) - (first))

/* A finished filter of the integers 0..count-1. */
static inline bg_filter *filled_filter(bg_options options, uint64_t count) {
    bg_filter *filter = make_filter(options);
    add_range(filter, 0, count);
    assert_ok(bg_finish(filter));
    return filter;
}

/* Five standard deviations of the hits among `probes` lookups at `rate`. */
static inline double sampling_error(double rate, uint64_t probes) {
    return 5 * sqrt(rate * (double)probes) + 2;
}

static inline void assert_hits_within_rate(uint64_t hits, uint64_t probes, double rate) {
    require((double)hits <= rate * (double)probes + sampling_error(rate, probes),
            "measured a rate of %g, against %g", (double)hits / (double)probes, rate);
}

static inline void assert_rate_holds(const bg_filter *filter, double rate, uint64_t probes) {
    assert_hits_within_rate(hits_in_range(filter, STRANGERS, STRANGERS + probes), probes, rate);
}

/* The filter's file. The caller frees `data`. */
static inline bg_key exported(const bg_filter *filter) {
    size_t size = bg_file_size(filter);
    void *bytes = malloc(size + 1);
    assert_ok(bg_export(filter, 0, bytes, size));
    return (bg_key){bytes, size};
}

static inline void assert_same_file(const bg_filter *a, const bg_filter *b) {
    bg_key first = exported(a), second = exported(b);
    require(first.size == second.size && memcmp(first.data, second.data, first.size) == 0,
            "two %s filters have different files", bg_describe(a).kind);
    free((void *)first.data);
    free((void *)second.data);
}

#if __has_include(<sys/resource.h>) && !defined(__wasi__)
#include <sys/resource.h>

static inline void limit_file_size(rlim_t size) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = size < limit.rlim_max ? size : limit.rlim_max;
    setrlimit(RLIMIT_FSIZE, &limit);
}
#endif
