#include "index/paths.h"

#include <errno.h>
#include <string.h>

static bool append_name(char path[BG_MAX_PATH], const char *name, size_t size) {
    size_t used = strlen(path), slash = used > 0 && path[used - 1] != '/';
    if (used + slash + size >= BG_MAX_PATH) {
        errno = ENAMETOOLONG;
        return false;
    }
    path[used] = '/';
    memcpy(path + used + slash, name, size);
    path[used + slash + size] = '\0';
    return true;
}

static bool is_name(const char *text, size_t size, const char *name) {
    return size == strlen(name) && memcmp(text, name, size) == 0;
}

static const char *past_name(const char *path) {
    path += strcspn(path, "/");
    return path + strspn(path, "/");
}

void bg_cut_to_folder(char *absolute) {
    char *slash = strrchr(absolute, '/');
    slash[slash == absolute] = '\0';
}

bool bg_absolute_path(const char *path, char absolute[BG_MAX_PATH]) {
    const char *name = path;
    while (*past_name(name))
        name = past_name(name);
    size_t size = strcspn(name, "/");
    if (size == 0 || is_name(name, size, ".") || is_name(name, size, ".."))
        return bg_os_real_path(path, absolute);
    char folder[BG_MAX_PATH] = "";
    return append_name(folder, path, (size_t)(name - path)) && append_name(folder, ".", 1) &&
           bg_os_real_path(folder, absolute) && append_name(absolute, name, size);
}

bool bg_relative_path(const char *folder, const char *absolute, char relative[BG_MAX_PATH]) {
    const char *from = folder + 1, *to = absolute + 1;
    while (*from && strcspn(from, "/") == strcspn(to, "/") &&
           memcmp(from, to, strcspn(from, "/")) == 0) {
        from = past_name(from);
        to = past_name(to);
    }
    relative[0] = '\0';
    for (; *from; from = past_name(from))
        if (!append_name(relative, "..", 2))
            return false;
    if (*to)
        return append_name(relative, to, strlen(to));
    return relative[0] || append_name(relative, ".", 1);
}

bool bg_resolve_path(const char *folder, const char *relative, char absolute[BG_MAX_PATH]) {
    memcpy(absolute, folder, strlen(folder) + 1);
    for (; is_name(relative, strcspn(relative, "/"), ".."); relative = past_name(relative))
        bg_cut_to_folder(absolute);
    return !*relative || strcmp(relative, ".") == 0 ||
           append_name(absolute, relative, strlen(relative));
}
