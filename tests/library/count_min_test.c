/* `count-min`: its sizes, its error bound, counters that stick, and sums. */
#include "support.h"

static bg_filter *sketch_of(uint64_t width, uint32_t depth) {
    return make_filter((bg_options){.kind = "count-min", .width = width, .depth = depth});
}

static uint64_t increase(bg_filter *sketch, const char *text, uint64_t times) {
    bg_key key = text_key(text);
    assert_ok(bg_increase_many(sketch, &key, 1, &times));
    return times;
}

static bg_status sum_of(bg_filter *sketch, const bg_filter *a, int64_t a_weight, const bg_filter *b,
                        int64_t b_weight) {
    return bg_weighted_sum(sketch, (const bg_filter *[]){a, b}, (int64_t[]){a_weight, b_weight}, 2);
}

TEST(is_sized_by_error_or_by_its_grid) {
    const struct {
        bg_options options;
        uint64_t width, depth;
    } cases[] = {{{0}, 2719, 5},
                 {{.error = 0.01, .confidence = 0.999}, 272, 7},
                 {{.width = 1, .depth = 1}, 1, 1},
                 {{.width = 2001, .depth = 1024}, 2001, 1024},
                 {{.width = 10, .confidence = 0.5}, 10, 1}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        bg_options options = cases[i].options;
        options.kind = "count-min";
        bg_filter *sketch = filled_filter(options, 5000);
        bg_info info = bg_describe(sketch);
        assert_int_equal(info.width, cases[i].width);
        assert_int_equal(info.depth, cases[i].depth);
        assert_int_equal(info.total, 5000);
        assert_true(info.confidence >= options.confidence);
        assert_true(options.error == 0 || info.error <= options.error);
        assert_holds_range(sketch, 0, 5000);
        assert_false(bg_measure(sketch).over_capacity);
        bg_free(sketch);
    }
}

TEST(bad_sizes_are_refused) {
    const bg_options cases[] = {{.error = 1},
                                {.error = -0.1},
                                {.error = NAN},
                                {.error = 1e-300},
                                {.confidence = 1},
                                {.confidence = NAN},
                                {.depth = 1025},
                                {.capacity = 100000, .depth = 4},
                                {.memory = 1 << 20, .error = 0.001},
                                {.fit = true, .width = 100},
                                {.bits_per_key = 300},
                                {.width = UINT64_MAX},
                                {.width = 9, .error = 0.1},
                                {.depth = 2, .confidence = 0.9}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        bg_options options = cases[i];
        options.kind = "count-min";
        bg_info plan;
        assert_int_equal(bg_plan(&options, &plan), BG_INVALID);
    }
}

/* The hardest stream for the bound: as many keys as fit, each just heavy enough to break it. */
TEST(never_under_counts_and_keeps_its_error_bound) {
    enum { HEAVY_KEYS = 999, PROBES = 200000 };
    bg_filter *sketch = make_filter((bg_options){.kind = "count-min"});
    for (int round = 0; round < 10; round++)
        add_range(sketch, 0, HEAVY_KEYS);
    double bound = 0.001 * (double)bg_describe(sketch).total;
    uint64_t past_bound = 0;
    for (uint64_t key = 0; key < PROBES; key++) {
        uint64_t times = 0, truth = key < HEAVY_KEYS ? 10 : 0;
        assert_ok(bg_count_many_u64(sketch, &key, 1, &times));
        assert_true(times >= truth);
        past_bound += (double)(times - truth) > bound;
    }
    assert_true(past_bound > 0);
    assert_hits_within_rate(past_bound, PROBES, 0.01);
    bg_free(sketch);
}

TEST(an_increase_reports_each_count_in_turn) {
    bg_filter *sketch = sketch_of(1000, 4);
    bg_key keys[] = {text_key("a"), text_key("b"), text_key("a"), text_key("b")};
    uint64_t times[] = {5, 2, 10, 0};
    assert_ok(bg_increase_many(sketch, keys, LENGTH(keys), times));
    assert_memory_equal(times, ((uint64_t[]){5, 2, 15, 2}), sizeof times);
    assert_int_equal(bg_describe(sketch).total, 17);
    bg_free(sketch);
}

TEST(counters_and_the_total_stick) {
    bg_filter *sketch = sketch_of(1000, 4);
    assert_int_equal(bg_describe(sketch).max_count, UINT32_MAX);
    assert_int_equal(increase(sketch, "a", UINT32_MAX - 1), UINT32_MAX - 1);
    for (int round = 0; round < 3; round++)
        assert_ok(bg_add(sketch, "a", 1));
    assert_int_equal(count_text(sketch, "a"), UINT32_MAX);
    assert_int_equal(bg_describe(sketch).total, UINT32_MAX + UINT64_C(2));

    assert_int_equal(increase(sketch, "a", UINT64_MAX), UINT32_MAX);
    assert_ok(bg_union(sketch, sketch));
    assert_int_equal(count_text(sketch, "a"), UINT32_MAX);
    assert_int_equal(bg_describe(sketch).total, UINT64_MAX);
    bg_free(sketch);
}

TEST(sums_equal_adding_the_streams) {
    bg_filter *a = sketch_of(101, 3), *b = sketch_of(101, 3), *both = sketch_of(101, 3);
    add_range(a, 0, 1000);
    add_range(b, 500, 1500);
    add_range(both, 0, 1000);
    add_range(both, 500, 1500);
    assert_ok(bg_union(a, b));
    assert_same_file(a, both);

    assert_ok(sum_of(a, a, 1, b, 2));
    for (int round = 0; round < 2; round++)
        add_range(both, 500, 1500);
    assert_same_file(a, both);

    assert_ok(sum_of(a, both, 1, b, -3));
    assert_ok(bg_clear(both));
    add_range(both, 0, 1000);
    assert_same_file(a, both);
    bg_free(both);
    bg_free(b);
    bg_free(a);
}

TEST(a_sum_out_of_range_changes_nothing) {
    bg_filter *a = sketch_of(1000, 4), *b = sketch_of(1000, 4), *before = NULL;
    increase(a, "a", 100);
    increase(b, "b", 1);
    assert_ok(bg_copy(a, &before));
    assert_fails(sum_of(a, a, 2, b, -1), BG_INVALID, "below 0");
    assert_fails(sum_of(a, a, 2, b, INT64_C(1) << 32), BG_INVALID, "past");
    assert_fails(sum_of(a, a, INT64_MAX, b, INT64_MIN), BG_INVALID, "past");
    assert_same_file(a, before);

    /* Taking 100 from a stuck counter could leave it below the true count. */
    increase(b, "a", UINT64_C(1) << 40);
    assert_ok(sum_of(a, b, 1, a, -1));
    assert_int_equal(count_text(a, "a"), UINT32_MAX);
    bg_free(before);
    bg_free(b);
    bg_free(a);
}

TEST(a_full_sketch_has_a_fill_of_exactly_one) {
    for (uint32_t depth = 1; depth <= 32; depth++) {
        bg_filter *sketch = sketch_of(1, depth);
        increase(sketch, "a", 1);
        assert_true(bg_measure(sketch).fill == 1);
        bg_free(sketch);
    }
}

RUN_TESTS(cmocka_unit_test(is_sized_by_error_or_by_its_grid),
          cmocka_unit_test(bad_sizes_are_refused),
          cmocka_unit_test(never_under_counts_and_keeps_its_error_bound),
          cmocka_unit_test(an_increase_reports_each_count_in_turn),
          cmocka_unit_test(counters_and_the_total_stick),
          cmocka_unit_test(a_full_sketch_has_a_fill_of_exactly_one),
          cmocka_unit_test(sums_equal_adding_the_streams),
          cmocka_unit_test(a_sum_out_of_range_changes_nothing))
