/* Between our conventions (UTF-8 and errno) and Win32's. */
#pragma once

#include "os/files.h"

#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>

#ifdef _MSC_VER
#pragma comment(lib, "advapi32")
#endif

enum { BG_SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

typedef wchar_t bg_wide_path[BG_MAX_PATH];

static inline HANDLE bg_win32_handle(const bg_file *file) {
    return (HANDLE)file->handle; /* NOLINT(performance-no-int-to-ptr) */
}

static inline OVERLAPPED bg_win32_position(uint64_t offset) {
    return (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
}

/* Sets errno from GetLastError, and returns false. */
bool bg_win32_fail(void);

/* The absolute path, in the form that may be longer than MAX_PATH. */
bool bg_win32_widen(const char *path, bg_wide_path wide);
bool bg_win32_narrow(const wchar_t *wide, char text[BG_MAX_PATH]);

/* What is created with `attributes` is for this user alone. It points into itself. */
typedef struct bg_private_access {
    SECURITY_ATTRIBUTES attributes;
    SECURITY_DESCRIPTOR descriptor;
    DWORD acl[32];
} bg_private_access;

bool bg_win32_private_access(bg_private_access *access);
