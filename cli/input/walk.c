#include "walk.h"

#include "input/streams/detect.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

uint64_t walk_total_bytes(const input_options *options) {
    uint64_t total = 0;
    for (size_t i = 0; i < input_path_count(options); i++) {
        struct stat file;
        if (!input_stat(options, i, &file) || !S_ISREG(file.st_mode))
            return 0;
        total += (uint64_t)file.st_size;
    }
    return total;
}

static void take_literals(const source_plan *plan, chunk *into) {
    const input_options *options = plan->options;
    into->source = source_new(plan, "command line");
    into->terminator = options->nul_separated ? '\0' : '\n';
    into->split = into->last = true;
    size_t total = 0;
    for (size_t i = 0; i < options->literal_count; i++)
        total += strlen(options->literals[i]) + 1;
    if (!into->source || !buffer_reserve(&into->storage, total)) {
        chunk_fail(into, NULL, NO_MEMORY);
        return;
    }
    char *at = into->storage.data;
    into->text = (bg_key){at, total};
    for (size_t i = 0; i < options->literal_count; i++) {
        char *end = stpcpy(at, options->literals[i]);
        *end = into->terminator;
        if (!chunk_add(into, slice_between(at, end), slice_between(at, end + 1)))
            return;
        at = end + 1;
    }
}

static int set_path(walk *self, const char *folder, const char *name) {
    size_t size = (folder ? strlen(folder) + 1 : 0) + strlen(name) + 1;
    if (!buffer_reserve(&self->path, size))
        return stream_fail(&self->host, NO_MEMORY);
    snprintf(self->path.data, size, "%s%s%s", folder ? folder : "", folder ? "/" : "", name);
    return 0;
}

/* ---- Folders of range files ------------------------------------------------------------------ */

/* A folder that is being read, and those around it. */
typedef struct nest {
    const struct nest *outer;
    const char *path;
    struct stat file;
} nest;

static bool is_range_file(const walk *self, const char *name) {
    bg_list list;
    return bg_list_begin(self->plan.options->list_for, name, 0, &list) == BG_OK && list.range[0];
}

/* A link may lead back to a folder around it. */
static bool is_new_folder(nest *inner) {
    if (stat(inner->path, &inner->file) != 0 || !S_ISDIR(inner->file.st_mode))
        return false;
    for (const nest *outer = inner->outer; outer; outer = outer->outer)
        if (outer->file.st_dev == inner->file.st_dev && outer->file.st_ino == inner->file.st_ino)
            return false;
    return true;
}

static int gather_range_files(walk *self, const nest *here) {
    DIR *folder = opendir(here->path);
    int status = 0;
    for (struct dirent *entry; folder && status == 0 && (errno = 0, entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;
        char path[PATH_MAX];
        size_t size = (size_t)snprintf(path, sizeof path, "%s/%s", here->path, entry->d_name);
        nest inner = {.outer = here, .path = path};
        if (size >= sizeof path)
            status = stream_fail(&self->host, "%s", strerror(ENAMETOOLONG));
        else if (entry->d_type != DT_REG && is_new_folder(&inner))
            status = gather_range_files(self, &inner);
        else if (is_range_file(self, entry->d_name) &&
                 !buffer_append(&self->range_paths, path + strlen(self->folder) + 1,
                                size - strlen(self->folder)))
            status = stream_fail(&self->host, NO_MEMORY);
    }
    int failure = errno;
    if (folder)
        closedir(folder);
    if (status == 0 && failure && set_path(self, NULL, here->path) == 0)
        stream_fail(&self->host, "%s", strerror(failure));
    return failure ? -1 : status;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int list_range_files(walk *self, const char *path, const struct stat *file) {
    self->folder = path;
    self->range_paths.size = self->range_files.size = self->next_range_file = 0;
    if (gather_range_files(self, &(nest){.path = path, .file = *file}) < 0)
        return -1;
    if (self->range_paths.size == 0)
        return stream_fail(&self->host, "the folder has no range files, such as 5BAA6.txt");
    size_t count = 0;
    for (const char *next = self->range_paths.data; next < slice_end(slice_of(&self->range_paths));
         next += strlen(next) + 1, count++)
        if (!buffer_append(&self->range_files, (const void *)&next, sizeof next))
            return stream_fail(&self->host, NO_MEMORY);
    if (count < RANGE_COUNT && !self->partial_folder) {
        self->partial_folder = path;
        self->partial_ranges = count;
    }
    qsort(self->range_files.data, count, sizeof(const char *), compare_paths);
    return 0;
}

/* ---- Files ----------------------------------------------------------------------------------- */

static int open_file(walk *self, const char *folder, const char *name) {
    bool standard = !folder && strcmp(name, "-") == 0;
    if (set_path(self, folder, standard ? "standard input" : name) < 0)
        return -1;
    int flags = O_RDONLY | O_CLOEXEC;
#ifdef __linux__
    flags |= O_NONBLOCK; /* so that the wait for a named pipe's writer counts as idle time */
#endif
    self->descriptor =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(self->path.data, flags);
    if (self->descriptor < 0)
        return stream_fail(&self->host, "%s", strerror(errno));
    if (stream_push_file(&self->top, &self->host, self->descriptor) == 0)
        return 1;
    close(self->descriptor);
    return -1;
}

/* This and the next two return 1, 0 at the end, or -1. */
static int open_next_file(walk *self) {
    if (self->next_range_file == self->range_files.size) {
        if (self->next_path == input_path_count(self->plan.options))
            return 0;
        const char *path = input_path(self->plan.options, self->next_path++);
        struct stat file;
        if (self->plan.syntax != BG_DIGEST_LIST || strcmp(path, "-") == 0 ||
            stat(path, &file) != 0 || !S_ISDIR(file.st_mode))
            return open_file(self, NULL, path);
        if (set_path(self, NULL, path) < 0 || list_range_files(self, path, &file) < 0)
            return -1;
    }
    const char *name = *(const char **)(self->range_files.data + self->next_range_file);
    self->next_range_file += sizeof name;
    return open_file(self, self->folder, name);
}

static void pop_layer(walk *self) {
    stream_pop(&self->top);
    if (!self->top)
        close(self->descriptor);
}

static int open_next_member_or_file(walk *self) {
    for (; self->top; pop_layer(self)) {
        self->top->member = NULL;
        int status = self->top->next_member ? self->top->next_member(self->top) : 0;
        if (status != 0)
            return status;
    }
    return open_next_file(self);
}

static int open_next_text(walk *self) {
    int status;
    while ((status = open_next_member_or_file(self)) > 0) {
        if (stream_detect(&self->top, self->path.data, self->plan.options) < 0)
            return -1;
        if (!self->top->next_member || self->top->member)
            break;
    }
    return status;
}

/* A member is named as if its archive were a folder. */
static source *new_source(const walk *self) {
    const stream *layer = self->top;
    while (layer && !layer->member)
        layer = layer->below;
    char name[INPUT_MAX_MESSAGE];
    snprintf(name, sizeof name, "%s%s%s", self->path.data ? self->path.data : "input",
             layer ? "/" : "", layer ? layer->member : "");
    return source_new(&self->plan, name);
}

bool walk_take(walk *self, chunk *into) {
    if (self->plan.options->literal_count && !self->took_literals) {
        self->took_literals = true;
        take_literals(&self->plan, into);
        return true;
    }
    if (!self->current) {
        int status = open_next_text(self);
        if (status == 0)
            return false;
        into->source = new_source(self);
        if (status < 0 || !into->source) {
            chunk_fail(into, NULL, "%s", status < 0 ? self->host.problem : NO_MEMORY);
            return true;
        }
        self->current = into->source;
        self->current->stream = self->top;
        if (!self->top->below)
            source_try_parallel(self->current, self->descriptor);
    }
    into->source = self->current;
    source_take(self->current, &self->host, into);
    into->batch.converted_from = self->top->encoding;
    into->bytes_read = self->host.bytes_read;
    if (into->last)
        self->current = NULL;
    return true;
}

void walk_close(walk *self) {
    while (self->top)
        pop_layer(self);
    buffer_free(&self->range_paths);
    buffer_free(&self->range_files);
    buffer_free(&self->path);
}
