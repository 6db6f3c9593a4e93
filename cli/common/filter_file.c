#include "filter_file.h"

#include "human.h"
#include "progress.h"
#include "reading.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bg_options opening;

/* Commands that save take this table from its second row: they must not bless a damaged file. */
static const option opening_options[] = {
    {"no-verify", 0, NULL,
     "Skip the checksums, to start sooner on a huge filter; damage may then hide keys",
     FLAG_OPTION(&opening.skip_verify)},
    {"format", 0, "FORMAT", "Read the filter as this format, where its file does not tell",
     bg_format_name, TEXT_OPTION(&opening.format)},
    {"keys", 0, "TYPE", "Use this key type, where the filter's file does not record one",
     bg_key_type_name, TEXT_OPTION(&opening.keys)},
    {0},
};

const option_group read_only_option_group = {"Filter options", opening_options};
const option_group opening_option_group = {"Filter options", opening_options + 1};

bg_filter *open_filter(const char *path) {
    opening.threads = library_threads();
    bg_filter *filter = NULL;
    must(bg_open(path, &opening, &filter), path);
    return filter;
}

void require_line_keys(const bg_filter *filter, const char *path) {
    if (bg_check_key_form(filter, BG_BYTE_KEYS) != BG_OK)
        die("%s holds only integer keys, which no line of text matches; use --keys int64 to read "
            "each line as an integer",
            path);
}

static void wait_for_lock(int file, const char *path) {
    if (flock(file, LOCK_EX | LOCK_NB) == 0)
        return;
    if (errno == EWOULDBLOCK && isatty(STDERR_FILENO))
        report("waiting for another command to finish with %s", path);
    if (flock(file, LOCK_EX) != 0)
        die_of_system("lock", path);
}

/* A save puts a new file at the path, so a lock counts only if its file is still the one there. */
void lock_filter(const char *path) {
    for (;;) {
        int file = open(path, O_RDWR | O_CLOEXEC);
        if (file < 0 && errno == ENOENT)
            return;
        if (file < 0)
            die_of_system("write", path);
        wait_for_lock(file, path);
        struct stat locked;
        struct stat current;
        if (fstat(file, &locked) == 0 && stat(path, &current) == 0 &&
            locked.st_dev == current.st_dev && locked.st_ino == current.st_ino)
            return;
        close(file);
    }
}

static void require_filter(const char *path) {
    bg_filter *old = NULL;
    bg_status status = bg_open(path, &(bg_options){.skip_verify = true}, &old);
    bg_free(old);
    if (status == BG_NOT_A_FILTER)
        die("%s is not a filter; use --force to overwrite it", path);
    if (status != BG_OK && status != BG_AMBIGUOUS)
        die("%s may not be a filter (%s); use --force to overwrite it", path,
            bg_last_error()->message);
}

void require_replaceable(const char *path, bool force) {
    if (strcmp(path, "-") == 0 || *path == '\0')
        die("a filter must be written to a named file");
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s", path);
    struct stat file;
    bool exists = stat(path, &file) == 0;
    if (exists && !S_ISREG(file.st_mode))
        die("%s is not a regular file", path);
    if (access(exists ? path : dirname(folder), W_OK) != 0)
        die_of_system("write", path);
    if (exists && file.st_size > 0 &&
        !force) /* an empty file, as from mktemp, has nothing to lose */
        require_filter(path);
}

void require_within_capacity(const bg_filter *filter, const char *path) {
    bg_stats stats = bg_measure(filter);
    if (!stats.over_capacity)
        return;
    uint64_t capacity = bg_describe(filter).capacity; /* not every format records it */
    human detail = human_print(" of %s keys", human_count((double)capacity).text);
    die("%s would go past its capacity%s, to a false-positive rate of %s or more, so nothing was "
        "written.\nBuild with a larger -n, or with --kind scalable, which grows; or use --force to "
        "accept that rate.",
        path, capacity ? detail.text : "", human_percent(stats.current_fp_rate).text);
}

void save_filter(bg_filter *filter, const char *path) {
    progress_step("Saving...");
    must(bg_save(filter, path), path);
    bg_free(filter);
}
