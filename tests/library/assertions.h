/* The part of cmocka's interface that these tests use, for systems that have no cmocka. The first
 * failure ends the program. */
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define fail_msg(...)                                                                              \
    (fprintf(stderr, "%s:%d: ", __FILE__, __LINE__), fprintf(stderr, __VA_ARGS__),                 \
     fputc('\n', stderr), exit(1))

#define assert_true(condition) ((condition) ? (void)0 : fail_msg("%s", #condition))
#define assert_false(condition) assert_true(!(condition))
#define assert_null(pointer) assert_true((pointer) == NULL)
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_ptr_equal(a, b) assert_true((const void *)(a) == (const void *)(b))
#define assert_int_not_equal(a, b) assert_true((uint64_t)(a) != (uint64_t)(b))
#define assert_string_equal(a, b) assert_true(strcmp(a, b) == 0)
#define assert_string_not_equal(a, b) assert_true(strcmp(a, b) != 0)
#define assert_memory_equal(a, b, size) assert_true(memcmp(a, b, size) == 0)
#define assert_memory_not_equal(a, b, size) assert_true(memcmp(a, b, size) != 0)

#define assert_in_range(value, least, most)                                                        \
    do {                                                                                           \
        uint64_t value_ = (uint64_t)(value), least_ = (uint64_t)(least);                           \
        uint64_t most_ = (uint64_t)(most);                                                         \
        if (value_ < least_ || value_ > most_)                                                     \
            fail_msg("%s is %" PRIu64 ", not %" PRIu64 " to %" PRIu64, #value, value_, least_,     \
                     most_);                                                                       \
    } while (0)

#define assert_int_equal(value, expected)                                                          \
    do {                                                                                           \
        uint64_t expected_ = (uint64_t)(expected);                                                 \
        assert_in_range(value, expected_, expected_);                                              \
    } while (0)

typedef int test_fixture(void **state);

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
    test_fixture *setup, *teardown;
};

#define cmocka_unit_test(test)                                                                     \
    { #test, test }
#define cmocka_unit_test_setup_teardown(test, setup, teardown)                                     \
    { #test, test, setup, teardown }

static const struct CMUnitTest *next_test, *end_of_tests;
static test_fixture *after_test, *after_tests;
static void *test_state;

static inline void run_fixture(test_fixture *fixture) {
    if (fixture && fixture(&test_state) != 0)
        fail_msg("a setup or a teardown failed");
}

static inline _Noreturn void run_remaining_tests(void) {
    for (run_fixture(after_test); next_test < end_of_tests; run_fixture(after_test)) {
        fprintf(stderr, "[ RUN ] %s\n", next_test->name);
        after_test = next_test->teardown;
        run_fixture(next_test->setup);
        (next_test++)->run(&test_state);
    }
    run_fixture(after_tests);
    fputs("[ PASSED ]\n", stderr);
    exit(0);
}

/* WASI has no longjmp, so a test is left by running the rest from inside it. */
#define skip() (fputs("[ SKIPPED ]\n", stderr), run_remaining_tests())

#define cmocka_run_group_tests(tests, setup, teardown)                                             \
    run_tests(tests, sizeof(tests) / sizeof *(tests), setup, teardown)

static inline int run_tests(const struct CMUnitTest *tests, size_t count, test_fixture *setup,
                            test_fixture *teardown) {
    next_test = tests, end_of_tests = tests + count, after_tests = teardown;
    run_fixture(setup);
    run_remaining_tests();
}
