/* Writing a filter out: to a file, or in chunks. */
#include "api/handle.h"
#include "api/replace.h"
#include "formats/format.h"

#include <errno.h>
#include <inttypes.h>

static bg_status check_writable(const bg_filter *filter) {
    if (!filter->format->write)
        return bg_fail(BG_UNSUPPORTED, "only its own server should write a %s filter",
                       filter->format->name);
    return bg_check_finished(filter);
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

typedef struct saving {
    const bg_filter *filter;
    const char *path;
} saving;

static bg_status write_filter(void *context, const bg_file *file) {
    const saving *job = context;
    bg_sink sink = {.end = UINT64_MAX, .file = file};
    job->filter->format->write(job->filter, &sink);
    errno = sink.error;
    return sink.error ? bg_fail_system("save", job->path) : BG_OK;
}

bg_status bg_save(const bg_filter *filter, const char *path) {
    BG_TRY(check_writable(filter));
    /* An add between writing a stretch and summing it would leave a file that cannot be opened. */
    bg_filter *still = NULL;
    if (filter->runtime.concurrent)
        BG_TRY(bg_copy(filter, &still));
    bg_status status =
        bg_replace_file(path, 0, write_filter, &(saving){still ? still : filter, path});
    bg_free(still);
    return status;
}
