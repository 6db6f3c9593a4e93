/* The layer that reads zstd, xz, bzip2, lz4, zip and tar, through libarchive. */
#include "stream.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <locale.h>
#include <pthread.h>

#define ARCHIVE_CALLS(CALL)                                                                        \
    CALL(read_new)                                                                                 \
    CALL(read_support_filter_zstd)                                                                 \
    CALL(read_support_filter_xz)                                                                   \
    CALL(read_support_filter_bzip2)                                                                \
    CALL(read_support_filter_lz4)                                                                  \
    CALL(read_support_format_empty)                                                                \
    CALL(read_support_format_raw)                                                                  \
    CALL(read_support_format_tar)                                                                  \
    CALL(read_support_format_zip_streamable)                                                       \
    CALL(read_set_options)                                                                         \
    CALL(read_open)                                                                                \
    CALL(read_next_header)                                                                         \
    CALL(read_data)                                                                                \
    CALL(read_free)                                                                                \
    CALL(filter_bytes)                                                                             \
    CALL(file_count)                                                                               \
    CALL(filter_count)                                                                             \
    CALL(error_string)                                                                             \
    CALL(entry_filetype)                                                                           \
    CALL(entry_pathname)

/* Loaded at first use. With all that it links to, it takes longer to load than a lookup in plain
 * text takes from start to end. */
static struct {
#define DECLARE(name) __typeof__(archive_##name) *(name);
    ARCHIVE_CALLS(DECLARE)
    bool loaded;
    locale_t utf8;
} library;

static void load_library(void) {
    void *handle = dlopen(LIBARCHIVE_NAME, RTLD_LAZY);
#define FIND(name) &&(*(void **)&library.name = dlsym(handle, "archive_" #name))
    library.loaded = handle ARCHIVE_CALLS(FIND);
    library.utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* The records that close a zip: in zip64 an end and its locator, and always the plain end. */
enum {
    ZIP64_END_SIZE = 56,
    ZIP64_COUNT_AT = 32,
    ZIP64_DIRECTORY_SIZE_AT = 40,
    ZIP64_DIRECTORY_AT = 48,
    ZIP64_LOCATOR_SIZE = 20,
    ZIP_END_SIZE = 22,
    ZIP_COUNT_AT = 10,
    ZIP_DIRECTORY_SIZE_AT = 12,
    ZIP_DIRECTORY_AT = 16,
    ZIP_COMMENT_SIZE_AT = 20,
    ZIP_END_REACH = ZIP64_END_SIZE + ZIP64_LOCATOR_SIZE + ZIP_END_SIZE + UINT16_MAX
};

#define DAMAGED "the archive is cut short or damaged"

typedef struct archive_stream {
    stream base;
    struct archive *archive;
    packing kind;
    uint64_t supplied;
    buffer tail; /* zip and tar: the latest of those bytes */
} archive_stream;

static int fail(archive_stream *self) {
    const char *reason = library.error_string(self->archive);
    return stream_fail(self->base.host, "the archive is cut short or cannot be read (%s)",
                       reason ? reason : "unexpected end");
}

static bool keep_tail(buffer *tail, bg_key block) {
    if (tail->size > (size_t)4 * ZIP_END_REACH) {
        memcpy(tail->data, tail->data + tail->size - ZIP_END_REACH, ZIP_END_REACH);
        tail->size = ZIP_END_REACH;
    }
    return buffer_append(tail, block.data, block.size);
}

static la_ssize_t supply(struct archive *archive, void *context, const void **bytes) {
    (void)archive;
    archive_stream *self = context;
    stream *below = self->base.below;
    if (stream_ahead(below).size == 0 && stream_look_further(below) < 0)
        return -1;
    bg_key block = stream_ahead(below);
    if (self->kind != PACKED_STREAM && !keep_tail(&self->tail, block))
        return stream_fail(self->base.host, NO_MEMORY);
    below->used += block.size;
    self->supplied += block.size;
    *bytes = block.data;
    return (la_ssize_t)block.size;
}

static uint32_t load16(const char *at) { return (uint8_t)at[0] | (uint32_t)(uint8_t)at[1] << 8; }
static uint32_t load32(const char *at) { return load16(at) | load16(at + 2) << 16; }

static bool is_padding(bg_key bytes) {
    const char *at = bytes.data;
    while (at < slice_end(bytes) && *at == 0)
        at++;
    return at == slice_end(bytes);
}

/* The last end record that is there whole, with its comment; or NULL. */
static const char *find_zip_end(const buffer *tail) {
    for (size_t end = tail->size; end >= ZIP_END_SIZE; end--) {
        const char *record = tail->data + end - ZIP_END_SIZE;
        if (memcmp(record, "PK\5\6", 4) == 0 &&
            end + load16(record + ZIP_COMMENT_SIZE_AT) <= tail->size)
            return record;
    }
    return NULL;
}

/* libarchive stops at the first directory, and passes over a member whose header is damaged. So the
 * end record must lie where it says, and count the members that were read. Only low bits are
 * compared, as some programs let these fields overflow. */
static const char *find_zip_problem(const archive_stream *self) {
    const char *end = find_zip_end(&self->tail), *tail_end = slice_end(slice_of(&self->tail));
    if (!end)
        return DAMAGED;
    bool zip64 = end - self->tail.data >= ZIP64_END_SIZE + ZIP64_LOCATOR_SIZE &&
                 memcmp(end - ZIP64_LOCATOR_SIZE, "PK\6\7", 4) == 0;
    const char *record = zip64 ? end - ZIP64_LOCATOR_SIZE - ZIP64_END_SIZE : end;
    uint32_t place = load32(record + (zip64 ? ZIP64_DIRECTORY_AT : ZIP_DIRECTORY_AT)) +
                     load32(record + (zip64 ? ZIP64_DIRECTORY_SIZE_AT : ZIP_DIRECTORY_SIZE_AT));
    const char *past_comment = end + ZIP_END_SIZE + load16(end + ZIP_COMMENT_SIZE_AT);
    if (place != (uint32_t)(self->supplied - (size_t)(tail_end - record)) ||
        !is_padding(slice_between(past_comment, tail_end)))
        return "the zip archive is damaged, or joined to another file; name each as an input";
    uint32_t members = load16(record + (zip64 ? ZIP64_COUNT_AT : ZIP_COUNT_AT));
    return members == (uint16_t)library.file_count(self->archive) ? NULL : DAMAGED;
}

static const char *find_problem_at_end(const archive_stream *self) {
    if (self->kind == PACKED_ZIP)
        return find_zip_problem(self);
    bg_key tail = slice_of(&self->tail);
    bool whole =
        self->kind == PACKED_TAR
            ? tail.size >= TAR_BLOCK && is_padding(slice_after(tail, tail.size - TAR_BLOCK))
            : (uint64_t)library.filter_bytes(self->archive, -1) == self->supplied;
    return whole ? NULL : DAMAGED;
}

/* libarchive reports a clean end after the last zip member, at a cut between tar members, and at
 * anything that follows a bzip2 or lz4 stream. A bad checksum in a layer below also shows here. */
static int read_to_end(archive_stream *self) {
    const void *bytes;
    while (supply(self->archive, self, &bytes) > 0)
        ;
    if (self->base.host->problem[0])
        return -1;
    const char *problem = find_problem_at_end(self);
    return problem ? stream_fail(self->base.host, "%s", problem) : 0;
}

static ssize_t fill(stream *base, char *into, size_t room) {
    archive_stream *self = (archive_stream *)base;
    la_ssize_t size = library.read_data(self->archive, into, room);
    if (size < 0 || base->host->problem[0])
        return fail(self);
    return size == 0 && self->kind == PACKED_STREAM ? read_to_end(self) : size;
}

static bool is_macos_clutter(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return strncmp(name, "._", 2) == 0 || strcmp(name, ".DS_Store") == 0;
}

static bool is_office_part(const char *path) {
    return strcmp(path, "[Content_Types].xml") == 0 || strcmp(path, "mimetype") == 0 ||
           strcmp(path, "_rels/.rels") == 0 || strcmp(path, "docProps/app.xml") == 0;
}

static int next_member(stream *base) {
    archive_stream *self = (archive_stream *)base;
    for (;;) {
        struct archive_entry *entry;
        /* libarchive gives no name at all where the locale lacks one of its letters. */
        locale_t usual = uselocale(library.utf8);
        int status = library.read_next_header(self->archive, &entry);
        uselocale(usual);
        if (status == ARCHIVE_EOF)
            return read_to_end(self);
        /* The warning is of a name that is not the UTF-8 it claims to be. */
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail(self);
        const char *path = library.entry_pathname(entry);
        base->member = path ? path : "?";
        base->ended = false;
        if (is_office_part(base->member))
            return stream_fail(base->host, "this is an office document; save it as CSV or text");
        if (library.entry_filetype(entry) == AE_IFREG && !is_macos_clutter(base->member))
            return 1;
    }
}

static void release(stream *base) {
    archive_stream *self = (archive_stream *)base;
    library.read_free(self->archive);
    buffer_free(&self->tail);
}

static int open_compressed(archive_stream *self) {
    library.read_support_filter_zstd(self->archive);
    library.read_support_filter_xz(self->archive);
    library.read_support_filter_bzip2(self->archive);
    library.read_support_filter_lz4(self->archive);
    library.read_support_format_raw(self->archive);
    library.read_support_format_empty(self->archive);
    /* With no filter above the plain one, the "raw" format would pass on the packed bytes. */
    if (library.read_open(self->archive, self, NULL, supply, NULL) != ARCHIVE_OK ||
        library.filter_count(self->archive) < 2)
        return fail(self);
    self->base.depth += library.filter_count(self->archive) - 2; /* it stacks filters by itself */
    struct archive_entry *entry;
    int status = library.read_next_header(self->archive, &entry);
    self->base.ended = status == ARCHIVE_EOF;
    return self->base.ended ? read_to_end(self) : status == ARCHIVE_OK ? 0 : fail(self);
}

int stream_push_archive(stream **top, packing kind) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    if (!library.loaded)
        return stream_fail((*top)->host, "reading this archive needs %s", LIBARCHIVE_NAME);
    archive_stream *self =
        stream_push(top, (stream){.fill = fill, .release = release}, sizeof *self);
    if (!self)
        return -1;
    self->kind = kind;
    self->archive = library.read_new();
    if (!self->archive)
        return stream_fail(self->base.host, NO_MEMORY);
    if (kind == PACKED_STREAM)
        return open_compressed(self);
    self->base.next_member = next_member;
    if (kind == PACKED_ZIP) {
        library.read_support_format_zip_streamable(self->archive);
    } else {
        library.read_support_format_tar(self->archive);
        library.read_set_options(self->archive, "read_concatenated_archives");
    }
    return library.read_open(self->archive, self, NULL, supply, NULL) == ARCHIVE_OK ? 0
                                                                                    : fail(self);
}
