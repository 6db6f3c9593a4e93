/* `cuckoo`: its capacity, repeats, growth, and removing. */
#include "support.h"

static bg_filter *cuckoo(uint64_t capacity, double rate, uint32_t growth, uint64_t seed) {
    return make_filter((bg_options){
        .kind = "cuckoo", .capacity = capacity, .fp_rate = rate, .growth = growth, .seed = seed});
}

TEST(holds_exactly_its_capacity) {
    const double rates[] = {0.2, 0.01, 0.001, 1e-12};
    for (uint64_t capacity = 1; capacity < 30000; capacity += 1 + capacity / 100) {
        bg_filter *filter = cuckoo(capacity, rates[capacity % 4], 0, capacity);
        add_range(filter, 0, capacity);
        assert_holds_range(filter, 0, capacity);
        assert_int_equal(bg_describe(filter).total, capacity);
        assert_false(bg_measure(filter).over_capacity);
        bg_free(filter);
    }
}

TEST(takes_at_most_14_and_a_half_bits_at_a_thousandth) {
    for (uint64_t capacity = 20000; capacity < UINT64_C(1) << 40; capacity += capacity / 3) {
        bg_info plan;
        assert_ok(bg_plan(&(bg_options){.kind = "cuckoo", .capacity = capacity, .fp_rate = 0.001},
                          &plan));
        assert_true((double)plan.bytes * 8 <= 14.5 * (double)capacity);
    }
}

TEST(capacity_holds_any_mix_of_repeats) {
    enum { KEYS = 20000 };
    /* One key in five comes the first number of times, and the others the second. */
    const unsigned mixes[][2] = {{2, 2}, {1, 2}, {3, 3}, {2, 3}, {8, 8}, {1, 3}, {1, 40}};
    for (size_t mix = 0; mix < LENGTH(mixes); mix++) {
        const unsigned *times = mixes[mix];
        bg_filter *filter = cuckoo((uint64_t)KEYS / 5 * (times[0] + 4 * times[1]), 0.001, 0, mix);
        for (unsigned round = 0; round < times[1]; round++)
            for (uint64_t key = 0; key < KEYS; key++)
                if (round < times[key % 5 > 0])
                    assert_ok(bg_add_u64(filter, key));
        for (uint64_t key = 0; key < KEYS; key++) {
            assert_true(count_u64(filter, key) >= times[key % 5 > 0]);
            for (unsigned round = 0; round < times[key % 5 > 0]; round++)
                assert_ok(remove_u64(filter, key));
        }
        assert_true(bg_measure(filter).fill == 0);
        assert_int_equal(hits_in_range(filter, 0, KEYS), 0);
        bg_free(filter);
    }
}

TEST(a_failed_add_changes_nothing) {
    bg_filter *filter = cuckoo(1000, 0.001, 0, 0);
    bg_filter *replica = cuckoo(1000, 0.001, 0, 0);
    uint64_t accepted[2000];
    size_t count = 0;
    /* Every third add is a repeat, which may need room for a counter. */
    for (uint64_t step = 0, failures = 0; failures < 100; step++) {
        uint64_t key = step % 3 == 2 ? step / 9 * 3 : step;
        bg_status status = bg_add_u64(filter, key);
        assert_true(status == BG_OK || status == BG_FULL);
        if (status == BG_OK)
            accepted[count++] = key;
        failures += status == BG_FULL;
    }
    assert_true(bg_measure(filter).over_capacity);
    assert_ok(bg_add_many_u64(replica, accepted, count));
    assert_same_file(filter, replica);
    assert_ok(bg_remove_many_u64(filter, accepted, count));
    bg_free(filter);
    bg_free(replica);
}

TEST(repeats_never_make_it_grow) {
    bg_filter *filter = cuckoo(1000, 0.01, 2, 0);
    add_range(filter, 0, 1000);
    uint64_t limit = bg_describe(filter).max_count;
    for (uint64_t copies = 1; copies < limit; copies++)
        assert_ok(bg_add_u64(filter, 7));
    assert_int_equal(count_u64(filter, 7), limit);
    assert_fails(bg_add_u64(filter, 7), BG_FULL, "counting");
    assert_int_equal(bg_describe(filter).tables, 1);
    for (uint64_t copies = 0; copies < limit; copies++)
        assert_ok(remove_u64(filter, 7));
    assert_int_equal(remove_u64(filter, 7), BG_ABSENT);
    assert_int_equal(hits_in_range(filter, 0, 1000), 999);
    bg_free(filter);
}

TEST(a_growing_filter_keeps_its_rate) {
    enum { KEYS = 1000000 };
    bg_filter *filter = cuckoo(1024, 0.01, 2, 0);
    uint64_t first_bytes = bg_describe(filter).bytes;
    add_range(filter, 0, KEYS);
    assert_holds_range(filter, 0, KEYS);
    assert_true(bg_rate_at(filter, KEYS) <= 0.01);
    assert_rate_holds(filter, bg_rate_at(filter, KEYS), KEYS);
    assert_ok(bg_clear(filter));
    assert_int_equal(bg_describe(filter).bytes, first_bytes);
    add_range(filter, 0, 1024);
    assert_int_equal(bg_describe(filter).tables, 1);
    bg_free(filter);
}

TEST(equal_tables_keep_the_rate_until_the_last) {
    bg_filter *filter = cuckoo(2000, 0.05, 1, 0);
    uint64_t keys = 0;
    while (bg_add_u64(filter, keys) == BG_OK)
        keys++;
    assert_int_equal(bg_last_error()->status, BG_FULL);
    assert_int_equal(bg_describe(filter).tables, 32);
    assert_rate_holds(filter, 0.05, 100000);
    bg_free(filter);
}

/* At so high a rate, thousands of keys match another key's entry in another table. */
TEST(removing_after_growth_loses_no_other_key) {
    enum { KEYS = 30000 };
    for (uint32_t growth = 1; growth <= 4; growth++) {
        bg_filter *filter = cuckoo(growth == 1 ? 2000 : 10, 0.5, growth, growth);
        uint8_t copies[KEYS] = {0};
        uint64_t random = growth;
        for (unsigned step = 0; step < 4 * KEYS; step++) {
            uint64_t key = step < KEYS ? step : next_random(&random) % KEYS;
            bool removing = copies[key] > 0 && next_random(&random) % 4 > 0;
            assert_ok(removing ? remove_u64(filter, key) : bg_add_u64(filter, key));
            copies[key] += removing ? -1 : 1;
        }
        assert_true(bg_describe(filter).tables > 4);
        for (uint64_t key = 0; key < KEYS; key++)
            assert_true(count_u64(filter, key) >= copies[key]);
        bg_free(filter);
    }
}

TEST(freed_room_is_used_before_growing) {
    bg_filter *filter = cuckoo(100, 0.01, 1, 0);
    add_range(filter, 0, 450);
    for (uint64_t key = 0; key < 20000; key++) {
        assert_ok(remove_u64(filter, key));
        assert_ok(bg_add_u64(filter, key + 450));
    }
    assert_int_equal(bg_describe(filter).tables, 5);
    bg_free(filter);
}

TEST(test_and_add_stores_false_positives_too) {
    bg_filter *filter = cuckoo(RANGE_STEP, 0.05, 0, 0);
    uint64_t keys[RANGE_STEP];
    bool seen[RANGE_STEP];
    assert_ok(bg_test_and_add_many_u64(filter, keys, fill_range(keys, 0, RANGE_STEP), seen));
    assert_non_null(memchr(seen, true, sizeof seen));
    assert_ok(bg_remove_many_u64(filter, keys, RANGE_STEP / 2));
    assert_holds_range(filter, RANGE_STEP / 2, RANGE_STEP);
    bg_free(filter);
}

/* Buckets are not checked when a file is read, so any bytes must be safe to work on. */
TEST(scrambled_buckets_are_safe) {
    for (uint64_t seed = 1; seed < 40; seed++) {
        bg_filter *filter = cuckoo(300, seed % 2 ? 0.2 : 1e-15, 0, seed);
        bg_key bytes = exported(filter);
        size_t size = bytes.size;
        size_t table_bytes = bg_describe(filter).bytes;
        uint8_t *file = (uint8_t *)bytes.data;
        bg_free(filter);
        assert_ok(bg_adopt(file, size, NULL, &filter));
        uint64_t random = seed;
        uint8_t *table = file + 192; /* past the header and the one shape */
        for (size_t i = 0; i < table_bytes; i++)
            table[i] = next_random(&random) % 2 ? 0 : next_random(&random);
        for (uint64_t key = 0; key < 500; key++) {
            if (bg_add_u64(filter, key / 2) == BG_OK)
                assert_true(bg_may_contain_u64(filter, key / 2));
            remove_u64(filter, key + 1000);
        }
        bg_free(filter);
        free(file);
    }
}

/* One file's header on the other's buckets, so that its tallies are too low, and then too high. */
TEST(tallies_that_disagree_with_the_buckets_still_save_and_load) {
    bg_options options = {.kind = "cuckoo", .capacity = 100, .skip_verify = true};
    bg_filter *filters[] = {make_filter(options), filled_filter(options, 100)};
    for (size_t tallied = 0; tallied < LENGTH(filters); tallied++) {
        bg_key head = exported(filters[tallied]), file = exported(filters[!tallied]);
        memcpy((void *)file.data, head.data, 192);
        bg_filter *mixed, *reloaded;
        assert_ok(bg_load(file.data, file.size, &options, &mixed));
        for (uint64_t key = 0; key < 100; key++)
            assert_ok(tallied ? bg_add_u64(mixed, key) : remove_u64(mixed, key));
        assert_true(bg_measure(mixed).fill <= 1 && bg_describe(mixed).total <= 200);
        bg_key saved = exported(mixed);
        assert_ok(bg_load(saved.data, saved.size, NULL, &reloaded));
        bg_free(reloaded);
        bg_free(mixed);
        free((void *)saved.data);
        free((void *)file.data);
        free((void *)head.data);
    }
    bg_free(filters[1]);
    bg_free(filters[0]);
}

RUN_TESTS(cmocka_unit_test(holds_exactly_its_capacity),
          cmocka_unit_test(takes_at_most_14_and_a_half_bits_at_a_thousandth),
          cmocka_unit_test(capacity_holds_any_mix_of_repeats),
          cmocka_unit_test(a_failed_add_changes_nothing),
          cmocka_unit_test(repeats_never_make_it_grow),
          cmocka_unit_test(a_growing_filter_keeps_its_rate),
          cmocka_unit_test(equal_tables_keep_the_rate_until_the_last),
          cmocka_unit_test(removing_after_growth_loses_no_other_key),
          cmocka_unit_test(freed_room_is_used_before_growing),
          cmocka_unit_test(test_and_add_stores_false_positives_too),
          cmocka_unit_test(scrambled_buckets_are_safe),
          cmocka_unit_test(tallies_that_disagree_with_the_buckets_still_save_and_load))
