/* A file whose fields are wrong, and whose checksums were made to match them. */
#include "variants.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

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
    remove_u64(filter, 1000);
    if (bg_union(filter, filter) == BG_OK)
        assert_ok(bg_clear(filter));
    bg_free(filter);
    return true;
}

static void forge_each_field(bg_options options) {
    bg_filter *filter = filled_filter(options, 80);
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

TEST(forged_fields_are_refused_or_harmless) { for_each_variant(forge_each_field); }

RUN_TESTS(cmocka_unit_test(forged_fields_are_refused_or_harmless))
