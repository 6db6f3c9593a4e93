/* What the tests of the shared filter have in common. Its file is "f", in a folder of their own. */
#pragma once

#include "support.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KEYS = 100000, SKIPPED = 77 };

static const bg_options sized = {.capacity = KEYS, .fp_rate = 1e-4};
static char folder[] = "/dev/shm/bloomgate-XXXXXX"; /* where thousands of syncs take no time */

static inline bool enter_folder(void) { return mkdtemp(folder) && chdir(folder) == 0; }

/* The program's exit status. A draft that was left behind is a failure too. */
static inline int leave_folder(int failures) {
    unlink("f");
    return rmdir(folder) != 0 || failures;
}

static inline bg_filter *share(const bg_options *options) {
    bg_filter *filter = NULL;
    assert_ok(bg_share("f", options, &filter));
    return filter;
}

static inline bg_key read_file(void) {
    struct stat facts;
    int file = open("f", O_RDONLY);
    require(file >= 0 && fstat(file, &facts) == 0, "there is no file");
    void *bytes = malloc((size_t)facts.st_size);
    assert_int_equal(read(file, bytes, (size_t)facts.st_size), facts.st_size);
    close(file);
    return (bg_key){bytes, (size_t)facts.st_size};
}
