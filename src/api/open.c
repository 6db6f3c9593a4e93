/* The one loader, behind files, mappings and buffers. */
#include "api/handle.h"
#include "formats/format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum ownership { COPY, VIEW, ADOPT, MAP } ownership;

static bg_status read_into(bg_filter *filter, const bg_source *source, ownership how) {
    BG_TRY(bg_choose_format(source, &filter->format));
    BG_TRY(filter->format->read(filter, source));
    BG_TRY(bg_check_keys_given(filter->format, source->options));
    BG_TRY(bg_check_memory_limit(filter));
    filter->read_only = how != ADOPT;
    if (how == COPY)
        BG_TRY(bg_filter_own(filter));
    return bg_filter_ready(filter);
}

/* A mapping passes to the filter, or is closed. */
static bg_status read_source(bg_source source, ownership how, bg_filter **result) {
    static const bg_options default_options;
    source.options = source.options ? source.options : &default_options;
    source.bytes = source.size ? source.bytes : (const uint8_t *)"";

    bg_filter *filter = NULL;
    bg_status status = bg_filter_new(source.options, &filter);
    if (status == BG_OK) {
        if (how == MAP)
            filter->mapping = (bg_key){source.bytes, source.size};
        status = read_into(filter, &source, how);
    } else if (how == MAP && source.size) {
        munmap((void *)source.bytes, source.size);
    }
    return bg_filter_deliver(filter, status, result);
}

bg_status bg_load(const void *bytes, size_t size, const bg_options *options, bg_filter **filter) {
    return read_source((bg_source){bytes, size, NULL, options}, COPY, filter);
}

bg_status bg_view(const void *bytes, size_t size, const bg_options *options, bg_filter **filter) {
    return read_source((bg_source){bytes, size, NULL, options}, VIEW, filter);
}

bg_status bg_adopt(void *bytes, size_t size, const bg_options *options, bg_filter **filter) {
    return read_source((bg_source){bytes, size, NULL, options}, ADOPT, filter);
}

static bg_status map_file(int file, bg_source *source) {
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return bg_fail_system("open", source->path);
    if (!S_ISREG(facts.st_mode)) {
        errno = S_ISDIR(facts.st_mode) ? EISDIR : ESPIPE;
        return bg_fail_system("map", source->path);
    }
    source->size = (size_t)facts.st_size;
    if (source->size)
        source->bytes = mmap(NULL, source->size, PROT_READ, MAP_PRIVATE, file, 0);
    return source->bytes == MAP_FAILED ? bg_fail_system("map", source->path) : BG_OK;
}

bg_status bg_open(const char *path, const bg_options *options, bg_filter **filter) {
    *filter = NULL;
    /* Without O_NONBLOCK, a named pipe would hang here rather than be refused. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return bg_fail_system("open", path);
    bg_source source = {.path = path, .options = options};
    bg_status status = map_file(file, &source);
    close(file);
    return status == BG_OK ? read_source(source, MAP, filter) : status;
}
