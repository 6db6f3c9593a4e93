/* Tests that write files run in a folder of their own, on every system. */
#pragma once

#include "../../src/os/files.h"
#include "../../src/os/system.h"
#include "support.h"

#include <inttypes.h>
#include <unistd.h>

static char scratch_folder[BG_MAX_PATH];

typedef struct listing {
    size_t count;
    bool removes;
} listing;

static inline void note_name(void *context, const char *name) {
    listing *found = context;
    found->count++;
    if (found->removes)
        bg_os_remove(name);
}

/* Counts the working folder's files, and optionally removes them. */
static inline size_t files_here(bool remove_them) {
    listing found = {.removes = remove_them};
    assert_true(bg_os_list_folder(".", note_name, &found));
    return found.count;
}

static inline int enter_scratch_folder(void **state) {
    uint64_t number = 0;
    (void)state;
    bg_os_random(&number, sizeof number);
    snprintf(scratch_folder, sizeof scratch_folder, "%.4000s/bloomgate-test-%" PRIx64,
             bg_os_temporary_folder(), number);
    return !bg_os_make_folder(scratch_folder) || chdir(scratch_folder) != 0;
}

static inline int leave_scratch_folder(void **state) {
    (void)state;
    files_here(true);
    return chdir("..") != 0 || rmdir(scratch_folder) != 0;
}

#define RUN_TESTS_IN_SCRATCH_FOLDER(...)                                                           \
    int main(void) {                                                                               \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);          \
    }

/* Writes into the file in place, as cp does. */
static inline void write_file(const char *path, bg_key contents) {
    FILE *file = fopen(path, "wb");
    require(file && fwrite(contents.data, 1, contents.size, file) == contents.size &&
                fclose(file) == 0,
            "cannot write %s", path);
}

static inline void resize_file(const char *path, uint64_t size) {
    FILE *file = fopen(path, "r+b");
    require(file && ftruncate(fileno(file), (off_t)size) == 0 && fclose(file) == 0,
            "cannot resize %s", path);
}

static inline void assert_file_holds(const char *path, uint64_t keys) {
    bg_filter *opened = NULL;
    assert_ok(bg_open(path, NULL, &opened));
    assert_holds_range(opened, 0, keys);
    bg_free(opened);
}
