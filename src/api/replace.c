/* The new contents go to a draft beside the file, which is then renamed over it.
 *
 * Where the system allows, the draft has no name until it is whole, so a crash leaves nothing. A
 * draft's name follows from the file's, and a draft in use is locked, so the next save finds and
 * removes any that a crash did leave. */
#include "api/replace.h"

#include "api/file_lock.h"
#include "api/stamp.h"
#include "kernels/kernel.h"
#include "os/system.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_DRAFTS = 1000, FOR_LOCKING = BG_FILE_WRITE | BG_FILE_CLOSE_ON_FORK };

typedef struct draft {
    char target[BG_MAX_PATH], folder[BG_MAX_PATH], path[BG_MAX_PATH + 64];
    const char *target_name;
    bg_file file;
    bool is_named;
    unsigned deferred_signals; /* while it has a name */
} draft;

static void remove_if_abandoned(const char *path) {
    bg_file file;
    if (bg_os_open(path, FOR_LOCKING, &file) && bg_os_lock(&file, BG_WRITER_LOCK, 0) &&
        bg_file_is_at(&file, path))
        bg_os_remove(path);
    bg_os_close(&file);
}

/* EEXIST also if another save took the new file for an abandoned one before it was locked. */
static bool create_named(draft *self, unsigned flags) {
    if (!bg_os_open(self->path, FOR_LOCKING | BG_FILE_NEW | flags, &self->file))
        return false;
    bool locked = bg_lock_to_write(&self->file, false);
    if (locked && bg_file_is_at(&self->file, self->path))
        return true;
    if (locked || errno == EAGAIN)
        errno = EEXIST;
    bg_os_close(&self->file);
    return false;
}

/* Gives the draft the first name that is free, and creates it if it is not yet open. */
static bool name_draft(draft *self, unsigned flags) {
    self->deferred_signals |= bg_os_defer_signals();
    uint64_t hash = bg_fastest_kernel()->checksum(self->target_name, strlen(self->target_name), 0);
    for (unsigned i = 0; i < MOST_DRAFTS; i++) {
        (void)snprintf(self->path, sizeof self->path, "%s/.bloomgate-%016" PRIx64 ".tmp",
                       self->folder, hash + i);
        remove_if_abandoned(self->path);
        self->is_named =
            self->file.is_open ? bg_os_link(&self->file, self->path) : create_named(self, flags);
        if (self->is_named || errno != EEXIST)
            break;
    }
    return self->is_named;
}

static bool open_draft(draft *self, unsigned flags) {
    if (bg_os_open(self->folder, FOR_LOCKING | BG_FILE_UNNAMED | flags, &self->file))
        return bg_lock_to_write(&self->file, false);
    return name_draft(self, flags);
}

static bool locate(draft *self, const char *path) {
    if (!bg_os_real_path(path, self->target)) {
        if (errno != ENOENT)
            return false;
        (void)snprintf(self->target, sizeof self->target, "%s", path);
    }
    self->target_name = self->target + strlen(self->target);
    while (self->target_name > self->target && !strchr(BG_PATH_SEPARATORS, self->target_name[-1]))
        self->target_name--;
    (void)snprintf(self->folder, sizeof self->folder, "%.*s.",
                   (int)(self->target_name - self->target), self->target);
    return true;
}

static bg_status write_draft(draft *self, const bg_replacement *job, const bg_file *old) {
    if (!locate(self, job->path) ||
        !open_draft(self, old->is_open ? BG_FILE_PRIVATE : job->flags) ||
        (old->is_open && !bg_os_copy_access(old, &self->file)))
        return bg_fail_system("save", job->path);
    BG_TRY(job->write_contents(job->context, &self->file));
    if (!bg_os_sync(&self->file) || (!self->is_named && !name_draft(self, 0)))
        return bg_fail_system("save", job->path);
    return BG_OK;
}

/* Programs such as mv and cp take no lock, so this looks at the path as late as it can. */
static bg_status rename_draft(draft *self, const char *path, const bg_file *old, uint64_t version) {
    bool is_unchanged =
        !old->is_open || (bg_file_version(old) == version && bg_file_is_at(old, self->target));
    if (is_unchanged && bg_os_rename(self->path, self->target, old->is_open)) {
        self->is_named = false;
        return BG_OK;
    }
    if (is_unchanged && errno != EEXIST)
        return bg_fail_system("save", path);
    return bg_fail(BG_CONFLICT, "another program wrote %.160s during the save", path);
}

bg_status bg_replace_open_file(const bg_replacement *job, const bg_file *old, bg_file *made) {
    draft self = {0};
    uint64_t version = old->is_open ? bg_file_version(old) : 0;
    bg_status status = write_draft(&self, job, old);
    if (status == BG_OK)
        status = rename_draft(&self, job->path, old, version);
    if (self.is_named)
        bg_os_remove(self.path);
    if (status != BG_OK)
        bg_os_close(&self.file);
    else if (!bg_os_sync_folder(self.folder))
        status = bg_fail_system("save", job->path);
    *made = self.file;
    bg_os_resume_signals(self.deferred_signals);
    return status;
}

bg_status bg_replace_file(const char *path, unsigned flags, bg_file_writer *write_contents,
                          void *context) {
    bg_file old, made;
    BG_TRY(bg_lock_to_replace(path, true, &old));
    bg_status status =
        bg_replace_open_file(&(bg_replacement){path, flags, write_contents, context}, &old, &made);
    bg_os_close(&made);
    bg_os_close(&old);
    return status;
}
