/* Opening a file in order to change it: in turns, or together with other processes. */
#include "api/file_lock.h"
#include "api/handle.h"
#include "api/open.h"
#include "api/save.h"
#include "api/sharing.h"
#include "api/sizing.h"
#include "api/stamp.h"
#include "core/memory.h"

#include <errno.h>

/* Without a size or a kind, a missing file is more likely a wrong path than a wish for a filter. */
static bg_status create_file(const char *path, bg_options options, bool to_share) {
    errno = ENOENT;
    if (!bg_has_size(&options) && !options.kind)
        return bg_fail_system("open", path);
    options.concurrent = false; /* which would make the save copy it */
    bg_filter *empty = NULL;
    BG_TRY(bg_create(&options, &empty));
    bg_status status = to_share ? bg_check_shareable(empty) : BG_OK;
    if (status == BG_OK)
        status = bg_save_if_missing(empty, path);
    bg_free(empty);
    return status;
}

bg_status bg_share(const char *path, const bg_options *options, bg_filter **filter) {
    bg_options given = options ? *options : (bg_options){0};
    BG_TRY(bg_join_file(path, &given, filter));
    while (!*filter) {
        BG_TRY(create_file(path, given, true));
        BG_TRY(bg_join_file(path, &given, filter));
    }
    return BG_OK;
}

static void end_edit(bg_filter *filter) {
    bg_drop_lock(filter->edit_lock);
    bg_release(&filter->runtime, filter->edit_lock);
}

static bg_status begin_edit(const char *path, const bg_options *options, bg_file *file,
                            bg_filter **edited) {
    BG_TRY(bg_lock_file(path, !options->no_wait, file));
    while (!file->is_open) {
        BG_TRY(create_file(path, *options, false));
        BG_TRY(bg_lock_file(path, !options->no_wait, file));
    }
    if (!bg_take_if_free(file, BG_SHARERS_LOCK) || !bg_take_if_free(file, BG_CLOSER_LOCK)) {
        bg_os_close(file);
        return bg_share(path, options, edited);
    }
    BG_TRY(bg_open_file(file, path, options, edited));
    bg_filter *filter = *edited;
    if (!filter->opened.version) /* its last sharer crashed, and no other can join now */
        filter->opened.version = bg_file_version(file);
    bg_held_lock *lock = bg_allocate(&filter->runtime, sizeof *lock);
    if (!lock)
        return BG_NO_MEMORY;
    bg_hold_lock(lock, *file);
    filter->edit_lock = lock;
    filter->leave_file = end_edit;
    return BG_OK;
}

bg_status bg_edit(const char *path, const bg_options *options, bg_filter **filter) {
    bg_file file = {0};
    bg_filter *opened = NULL;
    bg_status status = begin_edit(path, options ? options : &(bg_options){0}, &file, &opened);
    if (status != BG_OK)
        bg_os_close(&file);
    return bg_filter_deliver(opened, status, filter);
}
