#include "folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

typedef struct listing {
    name_test *is_wanted;
    const void *context;
    file_list *list;
    char *path; /* of what is being looked at */
} listing;

/* A folder that is being read, and those around it. */
typedef struct nest {
    const struct nest *outer;
    struct stat folder;
} nest;

/* A link may lead back to a folder around it. */
static bool is_loop(const nest *inner) {
    for (const nest *outer = inner->outer; outer; outer = outer->outer)
        if (outer->folder.st_dev == inner->folder.st_dev &&
            outer->folder.st_ino == inner->folder.st_ino)
            return true;
    return false;
}

/* Returns 0 or an errno. */
static int gather(const listing *self, const nest *outer) {
    nest here = {outer};
    if (stat(self->path, &here.folder) != 0)
        return errno;
    if (is_loop(&here))
        return 0;
    DIR *folder = opendir(self->path);
    if (!folder)
        return errno;
    size_t start = strlen(self->path);
    const char *slash = self->path[start - 1] == '/' ? "" : "/";
    int failure = 0;
    while (!failure) {
        self->path[start] = '\0';
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) {
            failure = errno;
            break;
        }
        size_t size = start + (size_t)snprintf(self->path + start, PATH_MAX - start, "%s%s", slash,
                                               entry->d_name);
        struct stat file;
        bool is_folder =
            entry->d_type != DT_REG && stat(self->path, &file) == 0 && S_ISDIR(file.st_mode);
        if (entry->d_name[0] == '.' || !self->is_wanted(self->context, entry->d_name, is_folder))
            continue;
        if (size >= PATH_MAX)
            failure = ENAMETOOLONG;
        else if (is_folder)
            failure = gather(self, &here);
        else if (buffer_append(&self->list->text, self->path, size + 1))
            self->list->count++;
        else
            failure = ENOMEM;
    }
    closedir(folder);
    return failure;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool list_files(const char *folder, name_test *is_wanted, const void *context, file_list *list) {
    *list = (file_list){0};
    snprintf(list->failed_path, sizeof list->failed_path, "%s", folder);
    errno = gather(&(listing){is_wanted, context, list, list->failed_path}, NULL);
    if (errno || !(list->paths = (const char **)calloc(list->count + 1, sizeof *list->paths))) {
        list->count = 0;
        return false;
    }
    const char *next = list->text.data;
    for (size_t i = 0; i < list->count; i++, next += strlen(next) + 1)
        list->paths[i] = next;
    qsort((void *)list->paths, list->count, sizeof *list->paths, compare_paths);
    return true;
}

void file_list_free(file_list *list) {
    free((void *)list->paths);
    buffer_free(&list->text);
}
