#include "libarchive.h"

#include "zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <locale.h>
#include <pthread.h>
#include <sys/mman.h>

#define ARCHIVE_CALLS(CALL)                                                                        \
    CALL(read_new)                                                                                 \
    CALL(read_support_filter_zstd)                                                                 \
    CALL(read_support_filter_xz)                                                                   \
    CALL(read_support_filter_lzma)                                                                 \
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

/* Loaded at first use, because loading it and its own libraries takes longer than a whole lookup
 * in plain text. */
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

typedef struct archive_stream {
    stream base;
    struct archive *archive;
    packing kind;
    uint64_t supplied;
    buffer tail;        /* zip and tar: the latest of those bytes */
    size_t tail_wanted; /* at least */
    bool knows_links;   /* a zip's directory was read ahead, into `links` */
    buffer links;       /* a flag for each member */
} archive_stream;

static int fail(archive_stream *self) {
    const char *reason = library.error_string(self->archive);
    return stream_fail(self->base.host, "the archive is cut short or cannot be read (%s)",
                       reason ? reason : "unexpected end");
}

static bool keep_tail(buffer *tail, size_t wanted, bg_key block) {
    if (tail->size > 2 * wanted) {
        memcpy(tail->data, tail->data + tail->size - wanted, wanted);
        tail->size = wanted;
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
    if (self->kind != PACKED_STREAM && !keep_tail(&self->tail, self->tail_wanted, block))
        return stream_fail(self->base.host, NO_MEMORY);
    below->used += block.size;
    self->supplied += block.size;
    *bytes = block.data;
    return (la_ssize_t)block.size;
}

static const char *find_problem_at_end(const archive_stream *self) {
    bg_key tail = slice_of(&self->tail);
    if (self->kind == PACKED_ZIP)
        return zip_find_problem(tail, self->supplied, (size_t)library.file_count(self->archive),
                                self->knows_links);
    bool complete =
        self->kind == PACKED_TAR
            ? tail.size >= TAR_BLOCK && slice_is_zeros(slice_after(tail, tail.size - TAR_BLOCK))
            : (uint64_t)library.filter_bytes(self->archive, -1) == self->supplied;
    return complete ? NULL : ARCHIVE_DAMAGED;
}

/* libarchive reports a clean end after the last zip member, at a cut between tar members, and at
 * anything that follows a bzip2 stream. A bad checksum in a layer below also shows here. */
static int read_to_end(archive_stream *self) {
    if (self->kind == PACKED_ZIP && !self->knows_links)
        self->tail_wanted = ZIP_MAX_DIRECTORY;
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

static bool is_link(const archive_stream *self) {
    size_t index = (size_t)library.file_count(self->archive) - 1;
    return self->knows_links && index < self->links.size && self->links.data[index];
}

static int next_member(stream *base) {
    archive_stream *self = (archive_stream *)base;
    for (;;) {
        struct archive_entry *entry;
        /* libarchive drops a member's name if the locale cannot spell it. */
        locale_t usual = uselocale(library.utf8);
        int status = library.read_next_header(self->archive, &entry);
        uselocale(usual);
        if (status == ARCHIVE_EOF)
            return read_to_end(self);
        /* A warning only means that the name is not valid UTF-8. */
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail(self);
        const char *path = library.entry_pathname(entry);
        base->member = path ? path : "?";
        base->ended = false;
        if (is_office_part(base->member))
            return stream_fail(base->host, "this is an office document; save it as CSV or text");
        if (library.entry_filetype(entry) == AE_IFREG && !is_link(self) &&
            !is_macos_clutter(base->member))
            return 1;
    }
}

static void release(stream *base) {
    archive_stream *self = (archive_stream *)base;
    library.read_free(self->archive);
    buffer_free(&self->tail);
    buffer_free(&self->links);
}

/* Only the directory at a zip's end says which members are symbolic links. */
static void read_links_ahead(archive_stream *self) {
    int descriptor = stream_descriptor(self->base.below);
    struct stat file;
    if (descriptor < 0 || fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode))
        return;
    size_t size = (size_t)file.st_size;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return;
    self->knows_links = zip_list_links((bg_key){bytes, size}, &self->links);
    munmap(bytes, size);
}

static int open_compressed(archive_stream *self) {
    library.read_support_filter_zstd(self->archive);
    library.read_support_filter_xz(self->archive);
    library.read_support_filter_lzma(self->archive);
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
    self->tail_wanted = (size_t)2 * ZIP_END_REACH;
    self->archive = library.read_new();
    if (!self->archive)
        return stream_fail(self->base.host, NO_MEMORY);
    if (kind == PACKED_STREAM)
        return open_compressed(self);
    self->base.next_member = next_member;
    if (kind == PACKED_ZIP) {
        read_links_ahead(self);
        library.read_support_format_zip_streamable(self->archive);
    } else {
        library.read_support_format_tar(self->archive);
        library.read_set_options(self->archive, "read_concatenated_archives");
    }
    return library.read_open(self->archive, self, NULL, supply, NULL) == ARCHIVE_OK ? 0
                                                                                    : fail(self);
}
