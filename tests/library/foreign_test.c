/* Guava, Spark, Cassandra and DCSO files: the real programs' answers and bits, and bad files. */
#include "support.h"

enum { PATH_SIZE = 4096, MAX_FILE = 1 << 17, MAX_LINES = 2048 };

typedef struct contents {
    char bytes[MAX_FILE];
    size_t size;
    bg_key lines[MAX_LINES];
    size_t line_count;
} contents;

typedef struct sample {
    const char *name, *keys, *format;
    uint64_t capacity; /* 0 if no current release builds this file from its keys */
    double fp_rate;
    uint64_t seed;
} sample;

static const sample samples[] = {
    {"guava64-string.bin", "bytes", "guava", 1000, 0.01, 0},
    {"guava64-long.bin", "int64", "guava", 500, 0.03, 0},
    {"guava64-int.bin", "int32", "guava", 2000, 0.001, 0},
    {"guava64-bytes.bin", "hex", "guava", 300, 0.05, 0},
    {"guava64-utf16.bin", "utf16", "guava", 200, 0.1, 0},
    {"guava64-newk.bin", "int32", "guava", 10, 0.088, 0},
    {"guava64-oldk.bin", "int32", "guava", 0, 0, 0},
    {"guava32-string.bin", "bytes", "guava", 0, 0, 0},
    {"guava32-long.bin", "int64", "guava", 0, 0, 0},
    {"spark1-string.bin", "bytes", "spark-v1", 800, 0.03, 0},
    {"spark1-long.bin", "int64", "spark-v1", 400, 0.01, 0},
    {"spark2-string.bin", "bytes", "spark", 600, 0.02, 0},
    {"spark2-int.bin", "int32", "spark-v2", 900, 0.05, 0},
    {"spark2-bytes-seeded.bin", "hex", "spark", 250, 0.04, 42},
    {"dcso-string.bloom", NULL, "dcso", 1000, 0.01, 0},
    {"dcso-string.bloom.gz", NULL, "dcso-gzip", 0, 0, 0},
    {"dcso-sha1-data.bloom", NULL, "dcso", 0, 0, 0},
    {"dcso-joined.bloom", NULL, "dcso", 0, 0, 0},
    {"nb-string-Filter.db", "bytes", "cassandra-n", 0, 0, 0},
    {"nb-composite-Filter.db", "hex", "cassandra-n", 0, 0, 0},
    {"me-string-Filter.db", "bytes", "cassandra-m", 0, 0, 0},
    {"me-int-Filter.db", "int32", "cassandra-m", 0, 0, 0},
};

#define EACH_SAMPLE(s) for (const sample *(s) = samples; (s) < samples + LENGTH(samples); (s)++)

static const char *path_of(const char *name, const char *suffix) {
    static char path[PATH_SIZE];
    const char *fixtures = getenv("BLOOMGATE_FIXTURES");
    if (!fixtures) {
        skip();
        abort();
    }
    (void)snprintf(path, sizeof path, "%s/foreign/generated/%s%s", fixtures, name, suffix);
    return path;
}

/* The result lasts until the next call. */
static contents *read_fixture(const char *name, const char *suffix) {
    static contents file;
    FILE *stream = fopen(path_of(name, suffix), "rb");
    assert_non_null(stream);
    file.size = fread(file.bytes, 1, sizeof file.bytes, stream);
    assert_int_equal(fclose(stream), 0);
    file.line_count = 0;
    for (size_t at = 0, start = 0; at < file.size; at++) {
        if (file.bytes[at] == '\n') {
            file.lines[file.line_count++] = (bg_key){file.bytes + start, at - start};
            start = at + 1;
        }
    }
    return &file;
}

static bg_filter *open_fixture(const char *name, const char *keys) {
    bg_filter *filter = NULL;
    assert_ok(bg_open(path_of(name, ""), &(bg_options){.keys = keys}, &filter));
    return filter;
}

static void assert_saves_as(const bg_filter *filter, const char *name) {
    static char saved[MAX_FILE];
    const contents *file = read_fixture(name, "");
    assert_int_equal(bg_file_size(filter), file->size);
    assert_ok(bg_export(filter, 0, saved, file->size));
    assert_memory_equal(saved, file->bytes, file->size);
}

static void assert_producers_answers(const bg_filter *filter, const char *name) {
    static contents hits;
    bool answers[MAX_LINES];
    const contents *keys = read_fixture(name, ".members");
    assert_ok(bg_may_contain_many(filter, keys->lines, keys->line_count, answers));
    assert_null(memchr(answers, false, keys->line_count));

    keys = read_fixture(name, ".probes");
    assert_ok(bg_may_contain_many(filter, keys->lines, keys->line_count, answers));
    hits.size = 0;
    for (size_t i = 0; i < keys->line_count; i++) {
        bg_key key = keys->lines[i];
        assert_int_equal(bg_may_contain(filter, key.data, key.size), answers[i]);
        memcpy(hits.bytes + hits.size, key.data, key.size + 1);
        hits.size += answers[i] ? key.size + 1 : 0;
    }
    const contents *expected = read_fixture(name, ".hits");
    assert_int_equal(hits.size, expected->size);
    assert_memory_equal(hits.bytes, expected->bytes, hits.size);
}

static bg_status try_load(const void *bytes, size_t size, const char *format) {
    bg_filter *filter = NULL;
    bg_status status =
        bg_load(bytes, size, &(bg_options){.keys = "bytes", .format = format}, &filter);
    if (filter) {
        bg_may_contain(filter, "key", 3);
        bg_add(filter, "key", 3);
        bg_measure(filter);
    }
    bg_free(filter);
    return status;
}

TEST(answers_are_the_producers) {
    EACH_SAMPLE(s) {
        bg_filter *filter = open_fixture(s->name, s->keys);
        assert_producers_answers(filter, s->name);
        assert_false(bg_measure(filter).over_capacity);
        bg_free(filter);
    }
}

TEST(the_described_format_reopens_a_buffer) {
    EACH_SAMPLE(s) {
        bg_filter *opened = open_fixture(s->name, s->keys);
        bg_options options = {.keys = s->keys, .format = bg_describe(opened).format};
        const contents *file = read_fixture(s->name, "");
        bg_filter *loaded = NULL;
        assert_ok(bg_load(file->bytes, file->size, &options, &loaded));
        assert_producers_answers(loaded, s->name);
        bg_free(opened);
        bg_free(loaded);
    }
}

TEST(built_files_have_the_producers_bytes) {
    EACH_SAMPLE(s) {
        if (s->capacity == 0)
            continue;
        const contents *keys = read_fixture(s->name, ".members");
        bg_filter *filter = make_filter((bg_options){.format = s->format,
                                                     .keys = s->keys,
                                                     .capacity = s->capacity,
                                                     .fp_rate = s->fp_rate,
                                                     .seed = s->seed});
        assert_ok(bg_add_many(filter, keys->lines, keys->line_count));
        assert_saves_as(filter, s->name);
        bg_free(filter);
    }
}

/* This covers what no current release builds: old strategies and sizes, and attached data. */
TEST(adding_the_members_again_changes_no_byte) {
    EACH_SAMPLE(s) {
        if (strstr(s->format, "cassandra") || strstr(s->format, "gzip"))
            continue;
        bg_filter *filter = open_fixture(s->name, s->keys);
        const contents *keys = read_fixture(s->name, ".members");
        assert_ok(bg_add_many(filter, keys->lines, keys->line_count));
        assert_saves_as(filter, s->name);
        bg_free(filter);
    }
}

TEST(a_union_is_dcsos_join) {
    const contents *keys = read_fixture("dcso-joined.bloom", ".members");
    bg_filter *halves[2];
    for (size_t i = 0; i < 2; i++) {
        halves[i] = make_filter((bg_options){.format = "dcso", .capacity = 400, .fp_rate = 0.05});
        assert_ok(bg_add_many(halves[i], keys->lines + 200 * i, 200));
    }
    assert_ok(bg_union(halves[0], halves[1]));
    assert_saves_as(halves[0], "dcso-joined.bloom");
    bg_free(halves[0]);
    bg_free(halves[1]);
}

TEST(integers_are_each_systems_own) {
    EACH_SAMPLE(s) {
        if (!s->keys || !strstr(s->keys, "int"))
            continue;
        bg_filter *filter = open_fixture(s->name, s->keys);
        const contents *keys = read_fixture(s->name, ".members");
        for (size_t i = 0; i < keys->line_count; i++) {
            uint64_t key = (uint64_t)strtoll(keys->lines[i].data, NULL, 10);
            bool answer = false;
            assert_ok(bg_may_contain_many_u64(filter, &key, 1, &answer));
            assert_true(answer);
        }
        bg_free(filter);
    }
}

TEST(keys_must_be_given_where_the_file_lacks_them) {
    EACH_SAMPLE(s) {
        bg_filter *filter = NULL;
        assert_int_equal(bg_open(path_of(s->name, ""), NULL, &filter),
                         s->keys ? BG_AMBIGUOUS : BG_OK);
        bg_free(filter);
    }
}

TEST(every_cut_is_refused) {
    EACH_SAMPLE(s) {
        const contents *file = read_fixture(s->name, "");
        /* Nothing shows where attached data ends, and Cassandra's empty file is a filter. */
        size_t whole = strstr(s->name, "data") ? 256 : file->size;
        for (size_t size = 0; size < whole; size++) {
            assert_int_not_equal(try_load(file->bytes, size, NULL), BG_OK);
            if (size > 0)
                assert_int_not_equal(try_load(file->bytes, size, s->format), BG_OK);
        }
        assert_int_equal(try_load(file->bytes, whole - 1, s->format), BG_TRUNCATED);
    }
}

/* With no checksum a changed field may still load, but it must never be trusted for a size. */
TEST(a_damaged_header_allocates_nothing_large) {
    EACH_SAMPLE(s) {
        contents *file = read_fixture(s->name, "");
        for (size_t bit = 0; bit < 512 && bit < 8 * file->size; bit++) {
            ((uint8_t *)file->bytes)[bit / 8] ^= 1 << bit % 8;
            assert_int_not_equal(try_load(file->bytes, file->size, s->format), BG_NO_MEMORY);
            ((uint8_t *)file->bytes)[bit / 8] ^= 1 << bit % 8;
        }
    }
}

TEST(a_file_that_fits_two_formats_needs_one_named) {
    /* Spark's version 2 with k = 2 and one long, or Cassandra's k = 2 and two longs. */
    const uint8_t both[24] = {[3] = 2, [7] = 2, [15] = 1};
    assert_fails(try_load(both, sizeof both, NULL), BG_AMBIGUOUS, "spark or cassandra");
    assert_int_equal(try_load(both, sizeof both, "cassandra"), BG_AMBIGUOUS);
    assert_ok(try_load(both, sizeof both, "cassandra-m"));
    assert_ok(try_load(both, sizeof both, "spark"));
    assert_int_equal(try_load(both, sizeof both, "dcso"), BG_NOT_A_FILTER);
}

TEST(cassandras_files_are_only_read) {
    bg_filter *filter = open_fixture("nb-string-Filter.db", "bytes");
    assert_int_equal(bg_add(filter, "key", 3), BG_UNSUPPORTED);
    assert_int_equal(bg_union(filter, filter), BG_UNSUPPORTED);
    assert_int_equal(bg_clear(filter), BG_UNSUPPORTED);
    assert_int_equal(bg_file_size(filter), 0);
    bg_free(filter);
}

TEST(variants_do_not_merge) {
    bg_filter *v1 =
        make_filter((bg_options){.format = "spark-v1", .keys = "bytes", .capacity = 99});
    bg_filter *v2 = make_filter((bg_options){.format = "spark", .keys = "bytes", .capacity = 99});
    assert_int_equal(bg_union(v1, v2), BG_MISMATCH);
    bg_free(v1);
    bg_free(v2);
}

TEST(what_a_format_cannot_hold_is_refused) {
    const bg_options refused[] = {
        {.format = "guava", .capacity = 10},
        {.format = "guava", .keys = "bytes", .capacity = 10, .seed = 1},
        {.format = "guava", .keys = "bytes", .capacity = 10, .kind = "cuckoo"},
        {.format = "guava", .keys = "bytes", .capacity = UINT64_C(1) << 35},
        {.format = "guava", .keys = "domain", .capacity = 10, .subdomains = true},
        {.format = "spark", .keys = "bytes", .capacity = 10, .seed = UINT64_C(1) << 32},
        {.format = "spark-v1", .keys = "bytes", .capacity = 10, .seed = 1},
        {.format = "spark-v1", .keys = "bytes", .capacity = 1000000000},
        {.format = "dcso", .keys = "text", .capacity = 10},
        {.format = "cassandra", .keys = "bytes", .capacity = 10},
    };
    for (size_t i = 0; i < LENGTH(refused); i++) {
        bg_info plan;
        assert_int_not_equal(bg_plan(&refused[i], &plan), BG_OK);
    }
}

TEST(overfilling_shows_without_a_recorded_capacity) {
    bg_filter *filter = open_fixture("guava64-long.bin", "int64");
    assert_in_range(bg_measure(filter).estimated_keys, 470, 530);
    add_range(filter, 0, 500);
    assert_true(bg_measure(filter).over_capacity);
    bg_free(filter);
}

RUN_TESTS(cmocka_unit_test(answers_are_the_producers),
          cmocka_unit_test(the_described_format_reopens_a_buffer),
          cmocka_unit_test(built_files_have_the_producers_bytes),
          cmocka_unit_test(adding_the_members_again_changes_no_byte),
          cmocka_unit_test(a_union_is_dcsos_join), cmocka_unit_test(integers_are_each_systems_own),
          cmocka_unit_test(keys_must_be_given_where_the_file_lacks_them),
          cmocka_unit_test(every_cut_is_refused),
          cmocka_unit_test(a_damaged_header_allocates_nothing_large),
          cmocka_unit_test(a_file_that_fits_two_formats_needs_one_named),
          cmocka_unit_test(cassandras_files_are_only_read), cmocka_unit_test(variants_do_not_merge),
          cmocka_unit_test(what_a_format_cannot_hold_is_refused),
          cmocka_unit_test(overfilling_shows_without_a_recorded_capacity))
