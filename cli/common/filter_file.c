#include "filter_file.h"

#include "reading.h"
#include "report.h"

#include <fcntl.h>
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

filter_file open_filter(const char *path) {
    filter_file file = {.path = path, .descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    if (file.descriptor < 0 || fstat(file.descriptor, &file.opened) != 0)
        die_of_system("open", path);
    opening.threads = library_threads();
    must(bg_map(path, &opening, &file.filter), path);
    return file;
}

void require_unchanged(const filter_file *file) {
    struct stat now;
    if (fstat(file->descriptor, &now) != 0)
        die_of_system("read", file->path);
    if (now.st_size != file->opened.st_size || now.st_mtim.tv_sec != file->opened.st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != file->opened.st_mtim.tv_nsec)
        die("%s was cut short or written to while in use; replace a filter with mv, not cp",
            file->path);
}

void close_filter(filter_file *file) {
    bg_free(file->filter);
    close(file->descriptor);
}

void require_line_keys(const filter_file *file) {
    if (bg_check_key_form(file->filter, BG_BYTE_KEYS) != BG_OK)
        die("%s holds only integer keys, which no line of text matches; use --keys int64 to read "
            "each line as an integer",
            file->path);
}
