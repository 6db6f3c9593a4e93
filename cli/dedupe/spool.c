#include "spool.h"

#include "terminal/report.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *allocate_pages(size_t size) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        die_of_system("reserve memory for", "the keys (try a lower --memory)");
    (void)madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

void free_pages(void *pages, size_t size) {
    if (pages)
        munmap(pages, size);
}

spool spool_open(size_t memory) { return (spool){allocate_pages(memory), memory, .file = -1}; }

void spool_close(spool *held) {
    free_pages(held->bytes, held->capacity);
    if (held->bytes && held->file >= 0)
        close(held->file);
    *held = (spool){0};
}

static const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static int open_temporary_file(void) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/bloomgate-XXXXXX", temporary_folder());
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0 || unlink(path) != 0)
        die_of_system("make a temporary file in", temporary_folder());
    return file;
}

static void flush(spool *held) {
    if (held->file < 0)
        held->file = open_temporary_file();
    for (size_t at = 0; at < held->size;) {
        ssize_t written = write(held->file, held->bytes + at, held->size - at);
        if (written < 0 && errno != EINTR)
            die_of_system("write a temporary file in", temporary_folder());
        at += written > 0 ? (size_t)written : 0;
    }
    held->size = 0;
}

void spool_write_across(spool *held, const void *bytes, size_t size) {
    const char *from = bytes;
    for (size_t room; size > (room = held->capacity - held->size); size -= room, from += room) {
        memcpy(held->bytes + held->size, from, room);
        held->size += room;
        flush(held);
    }
    memcpy(held->bytes + held->size, from, size);
    held->size += size;
}

void spool_rewind(spool *held) {
    if (held->file < 0)
        return;
    flush(held);
    if (lseek(held->file, 0, SEEK_SET) != 0)
        die_of_system("read a temporary file in", temporary_folder());
}

const char *spool_take(spool *held, size_t *size) {
    if (held->at == held->size && held->file >= 0) {
        ssize_t count = read(held->file, held->bytes, held->capacity);
        if (count < 0)
            die_of_system("read a temporary file in", temporary_folder());
        held->at = 0;
        held->size = (size_t)count;
    }
    *size = *size < held->size - held->at ? *size : held->size - held->at;
    held->at += *size;
    return held->bytes + held->at - *size;
}

bool spool_read_across(spool *held, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        size_t taken = size - done;
        const char *from = spool_take(held, &taken);
        if (taken == 0)
            return false;
        memcpy((char *)bytes + done, from, taken);
        done += taken;
    }
    return true;
}
