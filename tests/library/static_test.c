/* `static`: every size and width, repeats, and keys that crowd a shard. */
#include "support.h"

#include "../../src/core/bits.h"

static uint64_t planned_bytes(uint64_t keys, double rate) {
    bg_info plan;
    assert_ok(bg_plan(&(bg_options){.kind = "static", .capacity = keys, .fp_rate = rate}, &plan));
    return plan.bytes;
}

TEST(every_size_builds_as_planned) {
    for (uint64_t keys = 0; keys < 300000; keys += keys < 2000 ? 1 : keys / 5) {
        bg_filter *filter = filled_filter((bg_options){.kind = "static", .seed = keys}, keys);
        assert_holds_range(filter, 0, keys);
        assert_int_equal(bg_describe(filter).total, keys);
        assert_int_equal(bg_describe(filter).bytes, planned_bytes(keys + (keys == 0), 0.01));
        bg_free(filter);
    }
}

TEST(an_empty_filter_holds_nothing) {
    bg_filter *filter = filled_filter((bg_options){.kind = "static", .fp_rate = 0.5}, 0);
    assert_int_equal(hits_in_range(filter, 0, 1000), 0);
    bg_free(filter);
}

TEST(takes_at_most_7_7_bits_at_a_hundredth) {
    for (uint64_t keys = 10000000; keys < UINT64_C(1) << 42; keys += keys / 3)
        assert_true((double)planned_bytes(keys, 0.01) * 8 <= 7.7 * (double)keys);
}

TEST(every_width_is_alike_on_every_kernel) {
    enum { KEYS = 5000, PROBES = 40000 };
    for (int bits = 1; bits < 60; bits++) {
        bg_options options = {.kind = "static", .fp_rate = ldexp(1.01, -bits)};
        bg_filter *first = filled_filter(options, KEYS);
        assert_int_equal(bg_describe_table(first, 0).cell_bits, bits);
        uint64_t hits = hits_in_range(first, KEYS, KEYS + PROBES);
        assert_hits_within_rate(hits, PROBES, options.fp_rate);
        for (size_t i = 0; (options.kernel = bg_kernel_name(i)); i++) {
            bg_filter *filter = filled_filter(options, KEYS);
            assert_same_file(first, filter);
            assert_int_equal(hits_in_range(filter, 0, KEYS + PROBES), KEYS + hits);
            bg_free(filter);
        }
        bg_free(first);
    }
}

TEST(one_key_repeated_is_one_key) {
    bg_filter *filter = make_filter((bg_options){.kind = "static"});
    for (int i = 0; i < 1000000; i++)
        assert_ok(bg_add(filter, "again", 5));
    assert_ok(bg_finish(filter));
    assert_true(bg_may_contain(filter, "again", 5));
    assert_int_equal(bg_describe(filter).bytes, planned_bytes(1, 0.01));
    bg_free(filter);
}

TEST(order_repeats_and_threads_do_not_change_the_bytes) {
    enum { KEYS = 1200000 }; /* enough for several shards in each part */
    const double rates[] = {0.01, 1e-9};
    for (size_t i = 0; i < LENGTH(rates); i++) {
        bg_options options = {.kind = "static", .fp_rate = rates[i]};
        bg_filter *plain = filled_filter(options, KEYS);
        options.threads = 3;
        bg_filter *shuffled = make_filter(options);
        add_range(shuffled, KEYS / 3, KEYS);
        add_range(shuffled, 0, KEYS / 2);
        assert_ok(bg_finish(shuffled));
        assert_same_file(plain, shuffled);
        assert_holds_range(plain, 0, KEYS);
        assert_rate_holds(plain, rates[i], KEYS);
        bg_free(plain);
        bg_free(shuffled);
    }
}

/* The integer whose hash under seed 0 is `hash`: bg_mix, step by step in reverse. */
static uint64_t key_with_hash(uint64_t hash) {
    hash = (hash ^ (hash >> 31) ^ (hash >> 62)) * UINT64_C(0x319642b2d24d8ec3);
    hash = (hash ^ (hash >> 27) ^ (hash >> 54)) * UINT64_C(0x96de1b173f119089);
    return (hash ^ (hash >> 30) ^ (hash >> 60)) - bg_mix(BG_GOLDEN);
}

TEST(keys_that_crowd_one_shard_build) {
    enum { KEYS = 1500000 };
    bg_filter *filter = make_filter((bg_options){.kind = "static"});
    for (uint64_t hash = 0; hash < KEYS; hash++)
        assert_ok(bg_add_u64(filter, key_with_hash(hash)));
    assert_ok(bg_finish(filter));
    assert_true(bg_describe(filter).bytes > planned_bytes(KEYS, 0.01));
    for (uint64_t hash = 0; hash < KEYS; hash++)
        assert_true(bg_may_contain_u64(filter, key_with_hash(hash)));
    assert_rate_holds(filter, 0.01, KEYS);
    bg_free(filter);
}

TEST(a_shard_outside_the_table_is_refused) {
    bg_filter *filter = filled_filter((bg_options){.kind = "static"}, 100);
    bg_key file = exported(filter);
    uint8_t *directory = (uint8_t *)file.data + 192; /* past the header and the one shape */
    bg_free(filter);
    uint64_t shard = bg_load64(directory);
    for (unsigned bit = 5; bit < 64; bit++) {
        bg_store64(directory, shard | UINT64_C(1) << bit);
        assert_int_equal(bg_view(file.data, file.size, &(bg_options){.skip_verify = true}, &filter),
                         BG_DAMAGED);
    }
    free((void *)file.data);
}

TEST(a_budget_cannot_overrule_the_rate) {
    bg_filter *filter = NULL;
    assert_fails(
        bg_create(&(bg_options){.kind = "static", .memory = 50000, .fp_rate = 1e-4}, &filter),
        BG_INVALID, "memory or a rate");
}

/* The build first guesses from a sample that no key repeats. */
TEST(one_repeat_among_many_keys_changes_no_byte) {
    bg_options options = {.kind = "static", .fp_rate = 0.3};
    bg_filter *distinct = filled_filter(options, 50000);
    for (uint64_t repeat = 0; repeat < 5; repeat++) {
        bg_filter *filter = make_filter(options);
        add_range(filter, 0, 50000);
        assert_ok(bg_add_u64(filter, repeat));
        assert_ok(bg_finish(filter));
        assert_same_file(filter, distinct);
        bg_free(filter);
    }
    bg_free(distinct);
}

RUN_TESTS(cmocka_unit_test(one_repeat_among_many_keys_changes_no_byte),
          cmocka_unit_test(a_budget_cannot_overrule_the_rate),
          cmocka_unit_test(every_size_builds_as_planned),
          cmocka_unit_test(an_empty_filter_holds_nothing),
          cmocka_unit_test(takes_at_most_7_7_bits_at_a_hundredth),
          cmocka_unit_test(every_width_is_alike_on_every_kernel),
          cmocka_unit_test(one_key_repeated_is_one_key),
          cmocka_unit_test(order_repeats_and_threads_do_not_change_the_bytes),
          cmocka_unit_test(keys_that_crowd_one_shard_build),
          cmocka_unit_test(a_shard_outside_the_table_is_refused))
