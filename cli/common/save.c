#include "save.h"

#include "terminal/progress.h"
#include "terminal/report.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

bool must_wait(bg_status status, const char *path) {
    if (status != BG_IO || bg_last_error()->system_error != EAGAIN)
        return false;
    if (isatty(STDERR_FILENO))
        report("waiting for another program to finish with %s", path);
    return true;
}

void save_filter(const bg_filter *filter, const char *path) {
    progress_step("Saving...");
    bg_status status = bg_save_with(filter, path, BG_SAVE_NO_WAIT);
    if (must_wait(status, path))
        status = bg_save(filter, path);
    must(status, status == BG_CONFLICT ? NULL : path);
}

bg_filter *draft_of(bg_filter *edited, const char *path) {
    bg_filter *draft = edited;
    if (bg_describe(edited).shared)
        must(bg_copy(edited, &draft), path);
    return draft;
}

void save_draft(bg_filter *draft, bg_filter *edited, const char *path) {
    if (draft != edited) {
        must(bg_union(edited, draft), path);
        bg_free(draft);
    }
    save_filter(edited, path);
    bg_free(edited);
}
