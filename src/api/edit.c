/* Opening a file in order to change it. */
#include "api/file_lock.h"
#include "api/handle.h"
#include "api/open.h"
#include "api/save.h"
#include "api/sizing.h"
#include "core/memory.h"

#include <errno.h>

/* Without a size or a kind, a missing file is more likely a wrong path than a wish for a filter. */
static bg_status create_file(const char *path, const bg_options *options) {
    errno = ENOENT;
    if (!bg_has_size(options) && !options->kind)
        return bg_fail_system("open", path);
    bg_filter *empty = NULL;
    BG_TRY(bg_create(options, &empty));
    bg_status status = bg_save_if_missing(empty, path);
    bg_free(empty);
    return status;
}

static void end_edit(bg_filter *filter) {
    bg_drop_lock(filter->edit_lock);
    bg_release(&filter->runtime, filter->edit_lock);
}

static bg_status begin_edit(const char *path, const bg_options *options, bg_file *file,
                            bg_filter **filter) {
    BG_TRY(bg_lock_file(path, !options->no_wait, file));
    while (!file->is_open) {
        BG_TRY(create_file(path, options));
        BG_TRY(bg_lock_file(path, !options->no_wait, file));
    }
    BG_TRY(bg_open_file(file, path, options, filter));
    bg_held_lock *lock = bg_allocate(&(*filter)->runtime, sizeof *lock);
    if (!lock)
        return BG_NO_MEMORY;
    bg_hold_lock(lock, *file);
    (*filter)->edit_lock = lock;
    (*filter)->leave_file = end_edit;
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
