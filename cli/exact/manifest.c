#include "manifest.h"

#include "report.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define RUN_PREFIX "exact-"
#define FORMAT_FAMILY "bloomgate set "

static const char format_name[sizeof((manifest){0}.format)] = FORMAT_FAMILY "1";

static const char *path_in(const char *folder, const char *name, char path[PATH_MAX]) {
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
        die("the state folder's name is too long");
    return path;
}

const char *run_path(const char *folder, uint64_t id, char path[PATH_MAX]) {
    char name[NAME_MAX];
    (void)snprintf(name, sizeof name, RUN_PREFIX "%" PRIu64 ".mdb", id);
    return path_in(folder, name, path);
}

const run_entry *manifest_find(const manifest *list, uint64_t id) {
    for (size_t i = 0; i < list->run_count; i++)
        if (list->runs[i].id == id)
            return &list->runs[i];
    return NULL;
}

void sync_path(const char *path) {
    int file = open(path, O_RDONLY);
    if (file < 0 ? errno != EACCES : fsync(file) != 0 && errno != EINVAL)
        die_of_system("sync", path);
    if (file >= 0)
        close(file);
}

static uint64_t own_checksum(const manifest *list) {
    return XXH3_64bits(list, offsetof(manifest, checksum));
}

static uint64_t file_checksum(const char *path) {
    struct stat facts;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &facts) != 0)
        die_of_system("open", path);
    size_t size = (size_t)facts.st_size;
    void *bytes = size ? mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0) : NULL;
    if (bytes == MAP_FAILED)
        die_of_system("read", path);
    uint64_t checksum = XXH3_64bits(bytes, size);
    if (size)
        munmap(bytes, size);
    close(file);
    return checksum;
}

/* Removes the runs that were merged away, or that a crash left uncommitted. With no manifest to say
 * which those are, any run is an error. */
static void sweep(const char *folder, const manifest *list) {
    DIR *listing = opendir(folder);
    if (!listing)
        die_of_system("read", folder);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (strncmp(entry->d_name, RUN_PREFIX, strlen(RUN_PREFIX)) != 0)
            continue;
        char path[PATH_MAX];
        uint64_t id = strtoull(entry->d_name + strlen(RUN_PREFIX), NULL, 10);
        if (strcmp(entry->d_name, strrchr(run_path(folder, id, path), '/') + 1) != 0)
            continue;
        if (!list)
            die("%s is damaged: it has lost its " MANIFEST_NAME, folder);
        if (!manifest_find(list, id) && unlink(path) != 0)
            die_of_system("remove", path);
    }
    closedir(listing);
}

static void replace(const char *folder, const manifest *list) {
    char draft[PATH_MAX], path[PATH_MAX];
    int file = creat(path_in(folder, MANIFEST_NAME ".tmp", draft), S_IRUSR | S_IWUSR);
    errno = file < 0 ? errno : ENOSPC; /* the cause of a short write, which sets none */
    if (file < 0 || write(file, list, sizeof *list) != sizeof *list || fsync(file) != 0)
        die_of_system("write", draft);
    close(file);
    sync_path(folder); /* the new runs' names */
    if (rename(draft, path_in(folder, MANIFEST_NAME, path)) != 0)
        die_of_system("write", path);
    sync_path(folder);
}

void manifest_commit(const char *folder, manifest *list, const manifest *old) {
    for (run_entry *each = list->runs; each < list->runs + list->run_count; each++) {
        char path[PATH_MAX];
        const run_entry *known = manifest_find(old, each->id);
        each->checksum = known ? known->checksum : file_checksum(run_path(folder, each->id, path));
        if (!known)
            sync_path(path);
    }
    memcpy(list->format, format_name, sizeof format_name);
    list->checksum = own_checksum(list);
    replace(folder, list);
    sweep(folder, list);
}

static manifest read_manifest(FILE *file, const char *path) {
    manifest found = {0};
    bool is_whole = fread(&found, sizeof found, 1, file) == 1 && getc(file) == EOF;
    if (ferror(file))
        die_of_system("read", path);
    if (memcmp(found.format, FORMAT_FAMILY, strlen(FORMAT_FAMILY)) == 0 &&
        memcmp(found.format, format_name, sizeof format_name) > 0)
        die("%s is damaged, or was written by a later release", path);
    if (!is_whole || found.checksum != own_checksum(&found) || found.run_count >= MAX_RUNS)
        die("%s is damaged: it fails its checksum", path);
    return found;
}

manifest manifest_open(const char *folder, digest_secret secret) {
    char path[PATH_MAX];
    FILE *file = fopen(path_in(folder, MANIFEST_NAME, path), "rb");
    if (!file && errno != ENOENT)
        die_of_system("open", path);
    if (!file) {
        manifest empty = {.secret = secret, .next_id = 1};
        sweep(folder, NULL);
        manifest_commit(folder, &empty, &empty);
        return empty;
    }
    manifest found = read_manifest(file, path);
    (void)fclose(file);
    for (size_t i = 0; i < found.run_count; i++)
        if (file_checksum(run_path(folder, found.runs[i].id, path)) != found.runs[i].checksum)
            die("%s is damaged: it fails its checksum", path);
    sync_path(folder); /* a killed commit may have left its rename unsynced */
    sweep(folder, &found);
    return found;
}
