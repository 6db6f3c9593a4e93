/* Writing a filter out: to a file, or in chunks. */
#include "api/save.h"

#include "api/file_lock.h"
#include "api/handle.h"
#include "api/replace.h"
#include "api/sharing.h"
#include "api/stamp.h"
#include "core/memory.h"
#include "formats/format.h"

#include <errno.h>
#include <inttypes.h>

static bg_status check_writable(const bg_filter *filter) {
    if (!filter->format->write)
        return bg_fail(BG_UNSUPPORTED, "only its own server should write a %s filter",
                       filter->format->name);
    return bg_verify(filter);
}

uint64_t bg_file_size(const bg_filter *filter) {
    bg_sink counter = {0};
    if (check_writable(filter) == BG_OK)
        filter->format->write(filter, &counter);
    return counter.position;
}

bg_status bg_export(const bg_filter *filter, uint64_t offset, void *bytes, size_t size) {
    BG_TRY(check_writable(filter));
    uint64_t total = bg_file_size(filter);
    if (offset > total || size > total - offset)
        return bg_fail(BG_INVALID, "the range passes the end of the file's %" PRIu64 " bytes",
                       total);
    if (size)
        filter->format->write(filter,
                              &(bg_sink){.start = offset, .end = offset + size, .buffer = bytes});
    return BG_OK;
}

/* ---- Files ---- */

typedef struct saving {
    bg_filter *filter; /* only its stamps and its lock change */
    const char *path;
    unsigned flags;
    bg_held_lock *edit_lock; /* if this process holds it */
    bool lost_race;          /* to a program that takes no lock, or that made the file first */
} saving;

static bg_status write_filter(void *context, const bg_file *file) {
    const saving *job = context;
    const bg_filter *filter = job->filter;
    if (job->edit_lock) /* which will pass to this file */
        (void)bg_take_if_free(file, BG_SHARERS_LOCK);

    /* An add between writing a stretch and summing it would leave a file that cannot be opened. A
     * copy is made under the file's lock, so a later save never writes an earlier state. */
    bg_sink sink = {.end = UINT64_MAX, .file = file};
    bg_filter *still = NULL;
    if (filter->mapping.size && !(sink.scratch = bg_allocate(&filter->runtime, BG_STRETCH)))
        return BG_NO_MEMORY;
    if (!filter->mapping.size && filter->runtime.concurrent)
        BG_TRY(bg_copy(filter, &still));
    filter->format->write(still ? still : filter, &sink);
    bg_free(still);
    bg_release(&filter->runtime, sink.scratch);
    errno = sink.error;
    return sink.error ? bg_fail_system("save", job->path) : BG_OK;
}

/* Call with the globals locked. NULL if the filter has neither read nor lately written there. */
static bg_file_stamp *stamp_for(bg_filter *filter, bg_file_stamp place) {
    if (bg_same_place(filter->opened, place))
        return &filter->opened;
    return bg_same_place(filter->saved, place) ? &filter->saved : NULL;
}

static bg_status check_nothing_is_lost(const saving *job, const bg_file *old) {
    if (!old->is_open || job->flags & BG_SAVE_OVERWRITE)
        return BG_OK;
    bg_file_stamp now = bg_stamp_file(old, job->path);
    bg_os_lock_globals();
    const bg_file_stamp *known = stamp_for(job->filter, now);
    bool has_changed = known && known->version != now.version;
    bg_os_unlock_globals();
    if (has_changed)
        return bg_fail(BG_CONFLICT,
                       "%.160s was replaced or changed since it was read or saved, so saving over "
                       "it could lose keys",
                       job->path);
    return BG_OK;
}

/* Takes over `made`. An edit's lock goes with the path, so the new file is never free meanwhile. */
static void remember(const saving *job, bg_file made) {
    bg_filter *filter = job->filter;
    bg_file_stamp now = bg_stamp_file(&made, job->path);
    bg_os_lock_globals();
    bg_file_stamp *known = stamp_for(filter, now);
    *(known ? known : &filter->saved) = now;
    bg_os_unlock_globals();
    if (job->edit_lock && known == &filter->opened)
        bg_move_lock(job->edit_lock, made);
    else
        bg_os_close(&made);
}

static bg_status replace(saving *job, const bg_file *old) {
    BG_TRY(check_nothing_is_lost(job, old));
    unsigned flags = job->flags & BG_SAVE_PRIVATE ? BG_FILE_PRIVATE : 0;
    bg_file made;
    bg_status status =
        bg_replace_open_file(&(bg_replacement){job->path, flags, write_filter, job}, old, &made);
    job->lost_race = status == BG_CONFLICT;
    if (made.is_open)
        remember(job, made);
    return status;
}

static bg_status lock_and_replace(saving *job) {
    job->lost_race = false;
    if (job->edit_lock && bg_file_is_at(&job->edit_lock->file, job->path))
        return replace(job, &job->edit_lock->file);
    bg_file old;
    bool waits = !job->filter->runtime.no_wait && !(job->flags & BG_SAVE_NO_WAIT);
    BG_TRY(bg_lock_to_replace(job->path, waits, &old));
    bg_status status = replace(job, &old);
    bg_os_close(&old);
    return status;
}

bg_status bg_save_with(const bg_filter *filter, const char *path, unsigned flags) {
    enum { MOST_TRIES = 8 };
    if (flags & ~(unsigned)(BG_SAVE_OVERWRITE | BG_SAVE_NO_WAIT | BG_SAVE_PRIVATE))
        return bg_fail(BG_INVALID, "a flag for saving is unknown to this release");
    BG_TRY(check_writable(filter));
    if (bg_is_shared_at(filter, path))
        return bg_sync(filter);
    saving job = {(bg_filter *)filter, path, flags};
    if (bg_lock_is_held(filter->edit_lock)) {
        job.edit_lock = filter->edit_lock;
        bg_mutex_lock(&job.edit_lock->in_use);
    }
    /* The file that won a race is judged as any other, by the next try. */
    bg_status status = lock_and_replace(&job);
    for (int tries = 1; job.lost_race && tries < MOST_TRIES; tries++)
        status = lock_and_replace(&job);
    if (job.edit_lock)
        bg_mutex_unlock(&job.edit_lock->in_use);
    return status;
}

bg_status bg_save(const bg_filter *filter, const char *path) {
    return bg_save_with(filter, path, 0);
}

bg_status bg_save_if_missing(const bg_filter *filter, const char *path) {
    BG_TRY(check_writable(filter));
    saving job = {(bg_filter *)filter, path};
    bg_status status = replace(&job, &(bg_file){0});
    return job.lost_race ? BG_OK : status;
}
