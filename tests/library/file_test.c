/* Saving, opening and refusing files. */
#include "scratch.h"

TEST(every_kind_comes_back_by_every_reader) {
    for (size_t k = 0; bg_kind_name(k); k++) {
        bg_options options = {.kind = bg_kind_name(k), .capacity = 5000, .random_seed = true};
        bg_filter *filter = filled_filter(options, 4000), *read[5];
        bg_key file = exported(filter);
        char *unaligned = malloc(file.size + 1);
        memcpy(unaligned + 1, file.data, file.size);
        assert_ok(bg_save(filter, "filter.bgf"));
        assert_ok(bg_open("filter.bgf", NULL, &read[0]));
        assert_ok(bg_load(file.data, file.size, NULL, &read[1]));
        assert_ok(bg_view(file.data, file.size, NULL, &read[2]));
        assert_ok(bg_adopt(unaligned + 1, file.size, NULL, &read[3]));
        assert_ok(bg_map("filter.bgf", NULL, &read[4]));
        for (size_t i = 0; i < LENGTH(read); i++) {
            assert_same_file(filter, read[i]);
            assert_holds_range(read[i], 0, 4000);
            if (bg_describe(filter).abilities & BG_CAN_ADD) {
                add_range(read[i], 4000, 5000);
                assert_holds_range(read[i], 0, 5000);
            }
            bg_free(read[i]);
        }

        /* Neither the file nor the viewed bytes changed. */
        assert_ok(bg_open("filter.bgf", NULL, &read[0]));
        assert_ok(bg_view(file.data, file.size, NULL, &read[1]));
        assert_same_file(read[0], filter);
        bg_free(read[0]);
        bg_free(read[1]);
        free(unaligned);
        free((void *)file.data);
        bg_free(filter);
    }
}

TEST(a_concurrent_filter_keeps_its_atomics_off_unaligned_bytes) {
    bg_filter *filter = filled_filter((bg_options){.capacity = 1000}, 10), *adopted = NULL;
    bg_key file = exported(filter);
    char *unaligned = malloc(file.size + 1);
    memcpy(unaligned + 1, file.data, file.size);
    assert_ok(bg_adopt(unaligned + 1, file.size, &(bg_options){.concurrent = true}, &adopted));
    add_range(adopted, 10, 1000);
    assert_holds_range(adopted, 0, 1000);
    assert_memory_equal(unaligned + 1, file.data, file.size);
    bg_free(adopted);
    bg_free(filter);
    free(unaligned);
    free((void *)file.data);
}

TEST(an_opened_filter_outlives_what_is_written_into_its_file) {
    bg_filter *filter = filled_filter((bg_options){.capacity = 100000}, 100000), *opened = NULL;
    assert_ok(bg_save(filter, "filter.bgf"));
    assert_ok(bg_open("filter.bgf", NULL, &opened));
    resize_file("filter.bgf", 0);
    assert_holds_range(opened, 0, 100000);
    resize_file("filter.bgf", bg_file_size(filter));
    assert_same_file(opened, filter);
    bg_free(opened);
    bg_free(filter);
}

static void *allocate_little(void *context, size_t size) {
    (void)context;
    assert_in_range(size, 0, 1 << 20);
    return malloc(size);
}

static void release(void *context, void *memory) {
    (void)context;
    free(memory);
}

TEST(a_huge_file_that_cannot_be_used_is_not_read) {
    bg_filter *filter = filled_filter((bg_options){.capacity = 100}, 100);
    bg_options options = {.allocator = {allocate_little, release}};
    assert_ok(bg_save(filter, "filter.bgf"));
    bg_free(filter);
    resize_file("filter.bgf", 1 << 30);
    options.memory_limit = 1 << 20;
    assert_fails(bg_open("filter.bgf", &options, &filter), BG_NO_MEMORY, "limit");

    resize_file("filter.bgf", 0);
    resize_file("filter.bgf", 1 << 30);
    options.memory_limit = 0;
    assert_fails(bg_open("filter.bgf", &options, &filter), BG_NOT_A_FILTER, "not a filter");
}

TEST(every_cut_and_every_changed_byte_is_refused) {
    for (size_t k = 0; bg_kind_name(k); k++) {
        bg_filter *filter =
            filled_filter((bg_options){.kind = bg_kind_name(k), .capacity = 50}, 50);
        bg_key file = exported(filter);
        bg_free(filter);
        uint8_t *bytes = (uint8_t *)file.data;
        for (size_t at = 0; at < file.size; at++) {
            if (at > 0)
                assert_fails(bg_view(bytes, at, NULL, &filter), BG_TRUNCATED, "cut short");
            uint8_t flip = (uint8_t)(2U << at % 7);
            bytes[at] ^= flip;
            bg_status expected = at < 8 ? BG_NOT_A_FILTER : at < 12 ? BG_TOO_NEW : BG_DAMAGED;
            assert_int_equal(bg_view(bytes, file.size, NULL, &filter), expected);
            assert_null(filter);
            bytes[at] ^= flip;
        }
        bytes[file.size] = 0;
        assert_fails(bg_view(bytes, file.size + 1, NULL, &filter), BG_DAMAGED, "follow");
        free(bytes);
    }
}

TEST(each_stretch_is_checked_unless_the_caller_opts_out) {
    bg_filter *filter = filled_filter((bg_options){.capacity = 3000000}, 1000);
    bg_key file = exported(filter);
    bg_free(filter);
    for (size_t at = 1000; at < file.size; at += 1 << 20) {
        ((uint8_t *)file.data)[at] ^= 1;
        assert_fails(bg_view(file.data, file.size, NULL, &filter), BG_DAMAGED, "data");
        assert_ok(bg_view(file.data, file.size, &(bg_options){.skip_verify = true}, &filter));
        bg_free(filter);
        ((uint8_t *)file.data)[at] ^= 1;
    }
    free((void *)file.data);
}

TEST(chunks_make_up_the_file) {
    bg_filter *filter = filled_filter((bg_options){.kind = "scalable", .capacity = 100}, 2000);
    bg_key file = exported(filter);
    char chunk[37];
    for (size_t at = 0, size = 0; at < file.size; at += size) {
        size = file.size - at < sizeof chunk ? file.size - at : sizeof chunk;
        assert_ok(bg_export(filter, at, chunk, size));
        assert_memory_equal(chunk, (const char *)file.data + at, size);
    }
    assert_fails(bg_export(filter, file.size, chunk, 1), BG_INVALID, "end");
    free((void *)file.data);
    bg_free(filter);
}

TEST(the_file_records_the_form_and_type_of_its_keys) {
    bg_filter *filter = filled_filter((bg_options){.capacity = 100}, 50), *opened = NULL;
    assert_ok(bg_save(filter, "filter.bgf"));
    assert_ok(bg_open("filter.bgf", NULL, &opened));
    assert_ok(bg_check_key_form(opened, BG_INTEGER_KEYS));
    assert_fails(bg_check_key_form(opened, BG_BYTE_KEYS), BG_MISMATCH, "int64");
    assert_ok(bg_add(opened, "word", 4));
    assert_ok(bg_check_key_form(opened, BG_BYTE_KEYS));
    bg_free(opened);

    assert_ok(bg_open("filter.bgf", &(bg_options){.keys = "int64"}, &opened));
    assert_true(bg_may_contain(opened, "42", 2));
    assert_same_file(opened, filter);
    bg_free(opened);
    assert_fails(bg_open("filter.bgf", &(bg_options){.keys = "text"}, &opened), BG_MISMATCH,
                 "bytes");
    bg_free(filter);
}

TEST(a_save_replaces_a_file_that_is_mapped) {
    files_here(true);
    bg_filter *filter = filled_filter((bg_options){.capacity = 1000}, 100), *mapped[2];
    for (size_t i = 0; i < LENGTH(mapped); i++) {
        assert_ok(bg_save(filter, "filter.bgf"));
        assert_ok(bg_map("filter.bgf", NULL, &mapped[i]));
        add_range(filter, 0, 500 * (i + 1));
    }
    assert_ok(bg_save(filter, "filter.bgf"));
    assert_file_holds("filter.bgf", 1000);
    assert_in_range(hits_in_range(mapped[0], 0, 1000), 100, 110);
    assert_in_range(hits_in_range(mapped[1], 0, 1000), 500, 510);
    bg_free(mapped[0]);
    bg_free(mapped[1]);
    bg_free(filter);
    assert_int_equal(files_here(false), 1);
}

static void expect_name(void *expected, const char *name) { assert_string_equal(name, expected); }

TEST(paths_are_utf8_and_may_be_long) {
    char name[256] = "фильтр-過濾器-🌸-", path[BG_MAX_PATH + 256];
    memset(name + strlen(name), 'x', 220);
    snprintf(path, sizeof path, "%s/%s", scratch_folder, name);
    files_here(true);
    bg_filter *filter = filled_filter((bg_options){.capacity = 100}, 100);
    assert_ok(bg_save(filter, path));
    assert_ok(bg_save(filter, name));
    assert_file_holds(path, 100);
    assert_true(bg_os_list_folder(".", expect_name, name));
    assert_int_equal(files_here(true), 1);

    assert_fails(bg_save(filter, "missing/filter.bgf"), BG_IO, "No such file");
    bg_free(filter);
    assert_fails(bg_open(".", NULL, &filter), BG_IO, "directory");
}

RUN_TESTS_IN_SCRATCH_FOLDER(
    cmocka_unit_test(every_kind_comes_back_by_every_reader),
    cmocka_unit_test(a_concurrent_filter_keeps_its_atomics_off_unaligned_bytes),
    cmocka_unit_test(an_opened_filter_outlives_what_is_written_into_its_file),
    cmocka_unit_test(a_huge_file_that_cannot_be_used_is_not_read),
    cmocka_unit_test(every_cut_and_every_changed_byte_is_refused),
    cmocka_unit_test(each_stretch_is_checked_unless_the_caller_opts_out),
    cmocka_unit_test(chunks_make_up_the_file),
    cmocka_unit_test(the_file_records_the_form_and_type_of_its_keys),
    cmocka_unit_test(a_save_replaces_a_file_that_is_mapped),
    cmocka_unit_test(paths_are_utf8_and_may_be_long))
