/* A figure is right, or it is NaN. */
#include "support.h"

enum { PROBES = 200000 };

static bg_hash random_key(uint64_t *random) {
    return (bg_hash){next_random(random), next_random(random)};
}

static double measured_rate(const bg_filter *filter, uint64_t *random) {
    uint64_t hits = 0;
    for (int i = 0; i < PROBES; i++) {
        bg_hash key = random_key(random);
        hits += bg_may_contain(filter, &key, sizeof key);
    }
    return (double)hits / PROBES;
}

/* Whether the rate of a filter that is filled to `load` is known. If so, it is checked. */
static bool check_rate(bg_options options, double load) {
    uint64_t random = 7;
    options.keys = "bytes";
    bg_filter *filter = make_filter(options);
    for (uint64_t i = 0; (double)i < load * (double)options.capacity; i++) {
        bg_hash key = random_key(&random);
        assert_ok(bg_add(filter, &key, sizeof key));
    }
    double told = bg_measure(filter).current_fp_rate;
    double found = isnan(told) ? 0 : measured_rate(filter, &random);
    require(!(fabs(found - told) > 0.15 * told + sampling_error(told, PROBES) / PROBES),
            "%s for %d keys at %g tells a rate of %g, and has %g", options.format,
            (int)options.capacity, options.fp_rate, told, found);
    bg_free(filter);
    return !isnan(told);
}

TEST(a_foreign_rate_is_the_measured_one_or_unknown) {
    const char *const formats[] = {"guava", "spark-v1", "spark-v2", "dcso"};
    const uint64_t capacities[] = {1, 3, 10, 40, 200, 1000, 5000};
    const double rates[] = {0.3, 0.01, 1e-3, 1e-9};
    for (size_t f = 0; f < LENGTH(formats); f++) {
        for (size_t c = 0; c < LENGTH(capacities); c++)
            for (size_t r = 0; r < LENGTH(rates); r++)
                check_rate((bg_options){capacities[c], rates[r], .format = formats[f]}, 1);
        bg_options usual = {10001, 0.01, .format = formats[f]};
        assert_true(check_rate(usual, 0) && check_rate(usual, 1) && check_rate(usual, 3));
    }
}

TEST(dcsos_rate_is_unknown_where_its_size_has_many_factors_of_two) {
    for (uint64_t bits = 1 << 15; bits <= (1 << 15) + (1 << 12); bits += 1 << 9) {
        double rate = exp(-((double)bits + 0.5) / 3000 * M_LN2 * M_LN2);
        bool is_known = check_rate((bg_options){3000, rate, .format = "dcso"}, 1);
        assert_false(bits == 1 << 15 && is_known);
    }
}

TEST(a_tiny_guava_filter_has_no_rate) {
    bg_options options = {1, 1e-9, .format = "guava", .keys = "int64"};
    bg_filter *filter = filled_filter(options, 1);
    assert_true(hits_in_range(filter, STRANGERS, STRANGERS + PROBES) > 100);
    assert_true(isnan(bg_measure(filter).current_fp_rate));
    assert_true(isnan(bg_rate_at(filter, 1)) && isnan(bg_describe(filter).fp_rate));
    bg_free(filter);
}

TEST(a_saturated_filter_has_no_estimate) {
    const char *const kinds[] = {"bloom", "classic", "partitioned", "counting", "count-min"};
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        bg_filter *filter = filled_filter((bg_options){10, 0.01, .kind = kinds[i]}, 100000);
        bg_stats stats = bg_measure(filter);
        require(isnan(stats.estimated_keys) && stats.current_fp_rate == 1 && stats.over_capacity,
                "%s estimates %g keys at %g", kinds[i], stats.estimated_keys,
                stats.current_fp_rate);
        bg_free(filter);
    }
}

RUN_TESTS(cmocka_unit_test(a_foreign_rate_is_the_measured_one_or_unknown),
          cmocka_unit_test(dcsos_rate_is_unknown_where_its_size_has_many_factors_of_two),
          cmocka_unit_test(a_tiny_guava_filter_has_no_rate),
          cmocka_unit_test(a_saturated_filter_has_no_estimate))
