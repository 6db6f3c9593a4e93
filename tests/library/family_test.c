/* What `scalable`, `counting`, `window` and `count-min` promise alike. */
#include "support.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t stopped_clock(void *context) {
    (void)context;
    return 1000000;
}

static const bg_options FAMILY[] = {
    {.kind = "scalable", .capacity = 100},
    {.kind = "scalable", .capacity = 30, .fp_rate = 0.2, .growth = 1},
    {.kind = "counting", .capacity = 500},
    {.kind = "counting", .capacity = 500, .fp_rate = 1e-7},
    {.kind = "window", .capacity = 100, .fp_rate = 0.1},
    {.kind = "window", .capacity = 500, .window_seconds = 1, .clock = stopped_clock},
    {.kind = "count-min", .width = 501, .depth = 3},
};

TEST(batches_of_any_size_equal_single_keys) {
    enum { KEYS = 5000 };
    static uint64_t keys[KEYS];
    static bool expected[KEYS], seen[KEYS];
    uint64_t random = 1;
    for (size_t i = 0; i < KEYS; i++)
        keys[i] = next_random(&random) % (i / 2 + 1);

    for (size_t f = 0; f < LENGTH(FAMILY); f++) {
        bg_filter *single = make_filter(FAMILY[f]), *tested = make_filter(FAMILY[f]);
        bg_filter *whole = make_filter(FAMILY[f]);
        for (size_t i = 0; i < KEYS; i++) {
            expected[i] = bg_may_contain_u64(single, keys[i]);
            assert_ok(bg_add_u64(single, keys[i]));
        }
        for (size_t done = 0, count = 0; done < KEYS; done += count) {
            count = next_random(&random) % 600 % (KEYS - done + 1);
            assert_ok(bg_test_and_add_many_u64(tested, keys + done, count, seen + done));
        }
        assert_ok(bg_add_many_u64(whole, keys, KEYS));
        assert_memory_equal(seen, expected, sizeof seen);
        assert_same_file(single, tested);
        assert_same_file(single, whole);
        bg_free(whole);
        bg_free(tested);
        bg_free(single);
    }
}

/* Places in the file, in 64-bit words. */
enum { CAPACITY = 6, TABLE_COUNT = 13, SHAPES_CHECKSUM, HEADER_CHECKSUM, SHAPES, SHAPE_WORDS = 8 };

static void forge_checksums(uint64_t *file, size_t tables) {
    file[SHAPES_CHECKSUM] = 0;
    for (size_t i = 0; i < tables; i++)
        file[SHAPES_CHECKSUM] = XXH3_64bits_withSeed(file + SHAPES + i * SHAPE_WORDS,
                                                     SHAPE_WORDS * 8, file[SHAPES_CHECKSUM]);
    file[HEADER_CHECKSUM] = XXH3_64bits(file, HEADER_CHECKSUM * 8);
}

/* Whether it loads. If so, every call must return, and an accepted key must be present. */
static bool use_forgery(const uint64_t *file, size_t size) {
    bg_options options = {.skip_verify = true, .memory_limit = 1 << 20, .clock = stopped_clock};
    bg_filter *filter = NULL;
    if (bg_load(file, size, &options, &filter) != BG_OK)
        return false;
    assert_true(bg_measure(filter).current_fp_rate <= 1 && bg_rate_at(filter, 1e6) <= 1);
    assert_true(bg_describe(filter).bytes < size);
    for (uint64_t key = 1000; key < 1700 && bg_add_u64(filter, key) == BG_OK; key++)
        assert_true(bg_may_contain_u64(filter, key));
    bg_remove_many_u64(filter, (uint64_t[]){1000}, 1);
    if (bg_union(filter, filter) == BG_OK)
        assert_ok(bg_clear(filter));
    bg_free(filter);
    return true;
}

TEST(forged_fields_are_refused_or_harmless) {
    for (size_t f = 0; f < LENGTH(FAMILY); f++) {
        bg_filter *filter = filled_filter(FAMILY[f], 80);
        bg_key bytes = exported(filter);
        uint64_t *file = (uint64_t *)bytes.data;
        size_t tables = file[TABLE_COUNT], refused = 0;
        for (size_t at = CAPACITY; at < SHAPES + tables * SHAPE_WORDS; at++) {
            uint64_t right = file[at];
            const uint64_t values[] = {0, 1, right + 1, right * 2, 1ULL << 40, 1ULL << 63, ~0ULL};
            for (size_t i = 0; i < LENGTH(values); i++) {
                file[at] = values[i];
                forge_checksums(file, tables);
                refused += !use_forgery(file, bytes.size);
            }
            file[at] = right;
        }
        forge_checksums(file, tables);
        assert_true(refused > 0 && use_forgery(file, bytes.size));
        free(file);
        bg_free(filter);
    }
}

RUN_TESTS(cmocka_unit_test(batches_of_any_size_equal_single_keys),
          cmocka_unit_test(forged_fields_are_refused_or_harmless))
