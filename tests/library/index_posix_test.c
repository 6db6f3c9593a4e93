/* The index, with a reader of the caller's own: each file's one key is its name. */
#include "support.h"

#include <bloomgate/index.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[64], index_path[80];
static _Atomic unsigned files_read;

static const char *log_path(const char *name) {
    static char path[100];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void write_log(const char *name) {
    FILE *file = fopen(log_path(name), "a");
    assert_true(file && fputs("line\n", file) >= 0 && fclose(file) == 0);
}

static bg_status add_name(void *failing, const bg_index_job *job) {
    const char *name = strrchr(job->path, '/') + 1;
    files_read++;
    return failing ? BG_DAMAGED : bg_add(job->filter, name, strlen(name));
}

static bg_status update(bool failing, bg_index_state *before) {
    files_read = 0;
    return bg_index_update(index_path,
                           &(bg_index_options){.paths = (const char *[]){folder},
                                               .path_count = 1,
                                               .recipe = {.keys = "text", .fp_rate = 1e-9},
                                               .threads = 2,
                                               .read_keys = add_name,
                                               .context = failing ? &failing : NULL},
                           before);
}

static void append_name(void *names, const char *path) {
    size_t used = strlen(names);
    (void)snprintf((char *)names + used, 16 - used, "%s", strrchr(path, '/') + 1);
}

static const char *candidates(const char *text) {
    static char names[16];
    names[0] = '\0';
    bg_index *index = NULL;
    assert_ok(bg_index_open(index_path, &index));
    assert_ok(bg_index_find(index, (bg_key[]){text_key(text)}, 1, append_name, names, NULL));
    bg_index_free(index);
    return names;
}

TEST(an_update_reads_what_changed_or_else_changes_nothing) {
    if (bg_index_open("", &(bg_index *){0}) == BG_UNSUPPORTED)
        skip();
    (void)snprintf(folder, sizeof folder, "index-test-%d", (int)getpid());
    (void)snprintf(index_path, sizeof index_path, "%s/index", folder);
    assert_int_equal(mkdir(folder, 0700), 0);
    write_log("a");
    write_log("b");
    assert_ok(update(false, NULL));
    assert_string_equal(candidates("B"), "b");

    write_log("a");
    assert_int_equal(update(true, NULL), BG_DAMAGED);
    assert_non_null(strstr(bg_last_error()->message, "/a"));
    assert_string_equal(candidates("B"), "ab");

    bg_index_state before;
    assert_ok(update(false, &before));
    assert_true(files_read == 1 && before.files == 2 && before.changed == 1);
    assert_string_equal(candidates("B"), "b");
    assert_true(remove(log_path("a")) == 0 && remove(log_path("b")) == 0 &&
                remove(index_path) == 0 && rmdir(folder) == 0);
}

RUN_TESTS(cmocka_unit_test(an_update_reads_what_changed_or_else_changes_nothing))
