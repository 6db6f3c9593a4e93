/* The new contents go to a draft beside the file, which is then renamed over it. A file's draft
 * always has the same name and is locked while in use, so the next save clears what a crash left.
 */
#include "api/replace.h"

#include "kernels/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static void close_keeping_errno(int file) {
    int code = errno;
    close(file);
    errno = code;
}

static bool still_named(int folder, const char *name, int file) {
    struct stat named, held;
    return fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) == 0 && fstat(file, &held) == 0 &&
           named.st_ino == held.st_ino;
}

/* Returns a new, locked draft, or -1. */
static int open_draft(int folder, const char *name, mode_t mode) {
    for (;;) {
        int file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        bool ours = file >= 0;
        if (!ours && errno != EEXIST)
            return -1;
        if (!ours)
            file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (file < 0 && errno != ENOENT)
            return -1;
        if (file < 0)
            continue;

        bool locked = flock(file, LOCK_EX) == 0;
        bool failed = !locked && errno != EINTR;
        if (locked && still_named(folder, name, file)) {
            if (ours)
                return file;
            failed = unlinkat(folder, name, 0) != 0;
        }
        close_keeping_errno(file);
        if (failed)
            return -1;
    }
}

static bool inherit_access(int file, const struct stat *old) {
    /* Only root can keep another user's ownership; anyone else keeps the group if they may. */
    bool same_group =
        fchown(file, old->st_uid, old->st_gid) == 0 || fchown(file, (uid_t)-1, old->st_gid) == 0;
    return fchmod(file, old->st_mode & (same_group ? 0777 : 0707)) == 0;
}

static bool replace_in(int folder, const char *name, const struct stat *old,
                       bg_file_writer *write_contents, const void *context) {
    char draft[48];
    snprintf(draft, sizeof draft, ".bloomgate-%016" PRIx64 ".tmp",
             bg_fastest_kernel()->checksum(name, strlen(name), 0));
    int file = open_draft(folder, draft, old ? 0600 : 0666);
    if (file < 0)
        return false;

    bool renamed = (!old || inherit_access(file, old)) && write_contents(context, file) &&
                   fsync(file) == 0 && renameat(folder, draft, folder, name) == 0;
    int code = errno;
    if (!renamed)
        unlinkat(folder, draft, 0);
    close(file);
    errno = code;
    return renamed && (fsync(folder) == 0 || errno == EINVAL);
}

bg_status bg_replace_file(const char *path, bg_file_writer *write_contents, const void *context) {
    char target[PATH_MAX], parent[PATH_MAX];
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return bg_fail(BG_INVALID, "cannot save to %.160s: it is not a regular file", path);
    if (exists ? !realpath(path, target) || access(target, W_OK) != 0 : errno != ENOENT)
        return bg_fail_system("save", path);
    if (!exists)
        snprintf(target, sizeof target, "%s", path);

    memcpy(parent, target, sizeof parent);
    int folder = open(dirname(parent), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return bg_fail_system("save", path);
    bool replaced =
        replace_in(folder, basename(target), exists ? &old : NULL, write_contents, context);
    close_keeping_errno(folder);
    return replaced ? BG_OK : bg_fail_system("save", path);
}
