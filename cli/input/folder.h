/* The files in a folder and in all its folders. Symbolic links are followed. */
#pragma once

#include "buffer.h"

#include <limits.h>

typedef struct file_list {
    const char **paths; /* in order */
    size_t count;
    buffer text;
    char failed_path[PATH_MAX];
} file_list;

typedef bool name_test(const void *context, const char *name, bool is_folder);

/* Takes the files and folders that pass the test, but none whose name starts with a dot. Returns
 * false with errno and `failed_path` set. Free the list either way. */
bool list_files(const char *folder, name_test *is_wanted, const void *context, file_list *list);

void file_list_free(file_list *list);
