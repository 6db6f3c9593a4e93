#include "save.h"

#include "terminal/progress.h"
#include "terminal/report.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where a save puts its draft: beside the file that `path` leads to. */
static const char *folder_of(const char *path, char room[PATH_MAX]) {
    if (!realpath(path, room))
        (void)snprintf(room, PATH_MAX, "%s", path);
    return dirname(room);
}

static void require_filter(const char *path) {
    bg_filter *old = NULL;
    bg_status status = bg_map(path, &(bg_options){.skip_verify = true}, &old);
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
    struct stat file;
    bool exists = stat(path, &file) == 0;
    if (exists && !S_ISREG(file.st_mode))
        die("%s is not a regular file", path);
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT)
        die_of_system("write", path);
    char room[PATH_MAX];
    if (access(folder_of(path, room), W_OK) != 0)
        die_of_system("write in the folder of", path);
    /* An empty file, as from mktemp, has nothing to lose. A link that leads nowhere has. */
    if (!force && (exists ? file.st_size > 0 : lstat(path, &file) == 0))
        require_filter(path);
}

static void wait_for_lock(int file, const char *path) {
    if (flock(file, LOCK_EX | LOCK_NB) == 0)
        return;
    if (errno == EWOULDBLOCK && isatty(STDERR_FILENO))
        report("waiting for another command to finish with %s", path);
    if (flock(file, LOCK_EX) != 0)
        die_of_system("lock", path);
}

/* Where there is no file yet, its folder stands in for it. A save puts a new file at the path, so a
 * lock counts only if the path is still as it was before the wait. */
void lock_filter(const char *path) {
    for (;;) {
        char room[PATH_MAX];
        int file = open(path, O_RDWR | O_CLOEXEC);
        bool is_new = file < 0 && errno == ENOENT;
        if (is_new)
            file = open(folder_of(path, room), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        struct stat locked;
        if (file < 0 || fstat(file, &locked) != 0)
            die_of_system("write", path);
        wait_for_lock(file, path);
        struct stat now;
        bool exists = stat(path, &now) == 0;
        if (exists ? locked.st_dev == now.st_dev && locked.st_ino == now.st_ino : is_new)
            return;
        close(file);
    }
}

void save_filter(const bg_filter *filter, const char *path) {
    progress_step("Saving...");
    must(bg_save(filter, path), path);
}
