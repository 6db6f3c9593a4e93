#include "core/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local bg_error last_error;

const bg_error *bg_last_error(void) { return &last_error; }

const char *bg_status_name(bg_status status) {
#define NAME(constant) [constant] = #constant
    static const char *const names[] = {
        NAME(BG_OK),          NAME(BG_INVALID),       NAME(BG_NO_MEMORY),
        NAME(BG_UNSUPPORTED), NAME(BG_BAD_KEY),       NAME(BG_FULL),
        NAME(BG_ABSENT),      NAME(BG_MISMATCH),      NAME(BG_UNFINISHED),
        NAME(BG_IO),          NAME(BG_NOT_A_FILTER),  NAME(BG_AMBIGUOUS),
        NAME(BG_TOO_NEW),     NAME(BG_TRUNCATED),     NAME(BG_DAMAGED),
        NAME(BG_CONFLICT),    NAME(BG_OVER_CAPACITY), NAME(BG_FORKED)};
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "an unknown status";
}

void bg_record_failure(bg_status status, const char *format, ...) {
    /* Built apart, because the arguments may quote the previous message. */
    bg_error error = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    last_error = error;
}

void bg_record_system_failure(const char *action, const char *subject) {
    int code = errno;
    bg_record_failure(BG_IO, "cannot %s %.160s: %s", action, subject, strerror(code));
    last_error.system_error = code;
}

void bg_advance_failure(size_t offset) { last_error.key_index += offset; }

bg_status bg_fail_with(const bg_error *error) {
    last_error = *error;
    return error->status;
}

void bg_record_unknown(const char *what, const char *name, const char *(*name_at)(size_t)) {
    bg_record_failure(BG_INVALID, "unknown %s '%.32s'; choose from %s", what, name, name_at(0));
    for (size_t i = 1; name_at(i); i++)
        bg_record_failure(BG_INVALID, "%s, %s", last_error.message, name_at(i));
}
