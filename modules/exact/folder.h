/* Coming to a set's folder and leaving it. Whoever finds itself alone there puts it in order: so
 * the first user recovers from a crash, and the last leaves only the manifest and its runs. */
#pragma once

#include "manifest.h"

typedef struct bg_folder {
    bg_path path; /* absolute, so that the process may change its directory */
    bg_file lock;
} bg_folder;

/* The manifest of a new set: a fresh secret, and no runs. */
bg_status bg_new_manifest(const char *keys, bg_manifest *manifest);

/* Makes the folder and an empty set with these keys, if they are missing, and gives the manifest.
 * Unless the caller wants it alone, the files that processes share are there on return. */
bg_status bg_folder_enter(bg_folder *folder, const char *path, const char *keys, bool alone,
                          bg_manifest *manifest);

/* For one who shared it, and has unmapped those files. */
bg_status bg_folder_leave(bg_folder *folder);
