/* A large mapped file is verified as it is read, and damage is never "absent". */
#include "scratch.h"

#include <bloomgate/inline.h>

enum { MIB = 1 << 20, MEMBERS = 20000 };
static const char PATH[] = "large.bgf";

/* Wiping most of one stretch would lose the keys in it. */
static bg_key damaged_file(bg_options options, uint64_t members) {
    bg_filter *filter = filled_filter(options, members);
    bg_key file = exported(filter);
    bg_free(filter);
    assert_in_range(file.size, 4 * MIB + MIB / 8, 64 * MIB);
    memset((char *)file.data + MIB + 4096, 0, MIB - 8192);
    write_file(PATH, file);
    return file;
}

static bg_filter *mapped(void) {
    bg_filter *filter = NULL;
    assert_ok(bg_map(PATH, NULL, &filter));
    return filter;
}

static void ask_damaged(bg_options options, uint64_t members) {
    free((void *)damaged_file(options, members).data);
    size_t answered = 0, refused = 0;
    for (uint64_t key = 0; key < 150; key++) {
        bg_filter *filter = mapped();
        bool answer = false;
        bg_status status = bg_may_contain_many_u64(filter, &key, 1, &answer);
        assert_true(answer && bg_may_contain_u64(filter, key));
        answered += status == BG_OK;
        refused += status == BG_DAMAGED;
        bg_free(filter);
    }
    require(answered && refused && answered + refused == 150, "%s: %zu answered and %zu refused",
            options.kind, answered, refused);
}

TEST(a_few_lookups_check_just_what_they_read) {
    static const char *const kinds[] = {"bloom",    "split-block", "classic", "scalable",
                                        "counting", "cuckoo",      "window"};
    for (size_t i = 0; i < LENGTH(kinds); i++)
        ask_damaged((bg_options){.kind = kinds[i], .memory = 8 * MIB, .fp_rate = 0.01}, MEMBERS);
    ask_damaged((bg_options){.kind = "bloom", .memory = 8 * MIB, .fp_rate = 1e-9}, MEMBERS);
    ask_damaged((bg_options){.kind = "count-min", .width = MIB, .depth = 2}, MEMBERS);
    ask_damaged((bg_options){.kind = "static", .fp_rate = 1e-18}, 600000);
}

TEST(whatever_reads_the_whole_filter_verifies_it) {
    bg_options options = {.memory = 8 * MIB, .fp_rate = 0.01};
    bg_key file = damaged_file(options, MEMBERS);
    bg_filter *filter = mapped(), *sound = make_filter(options), *copy;
    bg_inline fast;
    assert_fails(bg_verify(filter), BG_DAMAGED, "checksum");
    assert_fails(bg_copy(filter, &copy), BG_DAMAGED, "checksum");
    assert_fails(bg_save(filter, "other.bgf"), BG_DAMAGED, "checksum");
    assert_fails(bg_export(filter, 0, (void *)file.data, 1), BG_DAMAGED, "checksum");
    assert_fails(bg_add_u64(filter, 1), BG_DAMAGED, "checksum");
    assert_fails(bg_union(sound, filter), BG_DAMAGED, "checksum");
    assert_fails(bg_check_capacity(filter), BG_DAMAGED, "checksum");
    assert_fails(bg_inline_of(filter, &fast), BG_DAMAGED, "checksum");
    assert_true(isnan(bg_measure(filter).estimated_keys));
    for (uint64_t key = 0; key < MEMBERS; key += 100)
        assert_true(bg_may_contain_u64(filter, key));
    assert_fails(bg_open(PATH, NULL, &copy), BG_DAMAGED, "checksum");
    bg_free(filter);
    bg_free(sound);
    free((void *)file.data);
}

TEST(a_sound_file_answers_alike_before_and_after_it_is_verified) {
    bg_filter *built = filled_filter((bg_options){.memory = 8 * MIB, .fp_rate = 0.01}, MEMBERS);
    assert_ok(bg_save(built, PATH));
    bg_filter *filter = mapped();
    for (uint64_t key = MEMBERS - 50; key < MEMBERS + 50; key++)
        assert_int_equal(bg_may_contain_u64(filter, key % 2 ? key : ~key),
                         key % 2 && key < MEMBERS);
    assert_same_file(filter, built);
    bg_free(filter);
    bg_free(built);
}

RUN_TESTS_IN_SCRATCH_FOLDER(
    cmocka_unit_test(a_few_lookups_check_just_what_they_read),
    cmocka_unit_test(whatever_reads_the_whole_filter_verifies_it),
    cmocka_unit_test(a_sound_file_answers_alike_before_and_after_it_is_verified))
