/* `split-block` has a cheaper hash than the other kinds, so its rate is tried on more patterns. */
#include "support.h"

enum { MEMBERS = 20000, PROBES = 200000 };

typedef uint64_t pattern(uint64_t index, uint64_t parameter);

static uint64_t strided(uint64_t index, uint64_t stride) { return index * stride; }

static uint64_t double_bits(uint64_t index, uint64_t divisor) {
    double value = (double)index / (double)divisor;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t float_bits(uint64_t index, uint64_t divisor) {
    float value = (float)index / (float)divisor;
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Two counters in one word, as in a shard and a row. */
static uint64_t paired(uint64_t index, uint64_t shift) {
    return index / 512 << shift | index % 512;
}

/* One filter's rate also varies with the luck of its own keys, by about 2% at this size. */
static void assert_pattern_holds(pattern *key_of, uint64_t parameter) {
    bg_filter *filter = make_filter((bg_options){.kind = "split-block", .capacity = MEMBERS});
    for (uint64_t i = 0; i < MEMBERS; i++)
        assert_ok(bg_add_u64(filter, key_of(i, parameter)));
    uint64_t hits = 0;
    for (uint64_t i = MEMBERS; i < MEMBERS + PROBES; i++)
        hits += bg_may_contain_u64(filter, key_of(i, parameter));
    assert_hits_within_rate(hits, PROBES, 0.0105);
    bg_free(filter);
}

TEST(the_rate_holds_on_sequential_and_strided_keys) {
    static const uint64_t strides[] = {3,          10,           1000,   86400,
                                       1000000007, 0x0101010101, 832040, UINT64_MAX};
    for (unsigned shift = 0; shift <= 46; shift++)
        assert_pattern_holds(strided, UINT64_C(1) << shift);
    for (size_t i = 0; i < LENGTH(strides); i++)
        assert_pattern_holds(strided, strides[i]);
    for (unsigned shift = 16; shift <= 48; shift += 16)
        assert_pattern_holds(paired, shift);
}

TEST(the_rate_holds_on_floating_point_keys) {
    static const uint64_t divisors[] = {1, 3, 10, 100, 1024};
    for (size_t i = 0; i < LENGTH(divisors); i++) {
        assert_pattern_holds(double_bits, divisors[i]);
        assert_pattern_holds(float_bits, divisors[i]);
    }
}

TEST(it_takes_a_tenth_more_than_the_textbook_at_one_percent) {
    bg_info plan;
    assert_ok(bg_plan(&(bg_options){.kind = "split-block", .capacity = 1000000}, &plan));
    assert_in_range(plan.bytes * 8, 10400000, 10600000);
    assert_fails(
        bg_plan(&(bg_options){.kind = "split-block", .capacity = UINT64_C(1) << 40}, &plan),
        BG_INVALID, "128 GiB");
}

RUN_TESTS(cmocka_unit_test(the_rate_holds_on_sequential_and_strided_keys),
          cmocka_unit_test(the_rate_holds_on_floating_point_keys),
          cmocka_unit_test(it_takes_a_tenth_more_than_the_textbook_at_one_percent))
