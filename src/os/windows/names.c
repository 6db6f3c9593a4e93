/* What is done with a file's name: opening, renaming, removing and listing.
 *
 * NTFS can rename a file over one that is open. FAT, some network drives and older Wine cannot, so
 * there the old file is moved aside first. A mutex that all processes share covers the moment when
 * the name is free, and whoever finds a name missing looks again under that mutex. */
#include "os/system.h"
#include "os/windows/win32.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

static HANDLE lock_names(void) {
    HANDLE mutex = CreateMutexW(NULL, FALSE, L"bloomgate-rename");
    if (mutex)
        WaitForSingleObject(mutex, INFINITE);
    return mutex;
}

static void unlock_names(HANDLE mutex) {
    if (mutex) {
        ReleaseMutex(mutex);
        CloseHandle(mutex);
    }
}

typedef struct open_request {
    DWORD access, attributes;
    DWORD creation; /* OPEN_ALWAYS or CREATE_NEW; 0 if the file must exist */
    SECURITY_ATTRIBUTES *security;
} open_request;

static bool try_open(const wchar_t *path, open_request how, DWORD creation, bg_file *file) {
    HANDLE handle = CreateFileW(path, how.access, BG_SHARE_ALL, how.security, creation,
                                how.attributes | FILE_FLAG_BACKUP_SEMANTICS, NULL);
    *file = (bg_file){.handle = (intptr_t)handle, .is_open = handle != INVALID_HANDLE_VALUE};
    if (!file->is_open)
        return bg_win32_fail();
    BY_HANDLE_FILE_INFORMATION found;
    file->volume = GetFileInformationByHandle(handle, &found) ? found.dwVolumeSerialNumber : 0;
    return true;
}

/* Opens folders and devices too. */
static bool open_any(const char *path, open_request how, bg_file *file) {
    bg_wide_path wide;
    *file = (bg_file){0};
    if (!bg_win32_widen(path, wide))
        return false;
    if (how.creation != CREATE_NEW && (try_open(wide, how, OPEN_EXISTING, file) || errno != ENOENT))
        return file->is_open;
    HANDLE mutex = lock_names();
    try_open(wide, how, how.creation ? how.creation : OPEN_EXISTING, file);
    unlock_names(mutex);
    return file->is_open;
}

static bool open_regular(const char *path, unsigned flags, DWORD attributes, bg_file *file) {
    bg_private_access private_access;
    open_request how = {GENERIC_READ | (flags & BG_FILE_WRITE ? GENERIC_WRITE : 0) |
                            (flags & BG_FILE_NEW ? WRITE_DAC : 0),
                        attributes,
                        flags & BG_FILE_NEW      ? CREATE_NEW
                        : flags & BG_FILE_CREATE ? OPEN_ALWAYS
                                                 : 0,
                        flags & BG_FILE_PRIVATE ? &private_access.attributes : NULL};
    bg_file_facts facts;
    *file = (bg_file){0};
    if ((!how.security || bg_win32_private_access(&private_access)) && open_any(path, how, file) &&
        bg_os_file_facts(file, &facts)) {
        if (facts.is_regular)
            return true;
        errno = GetFileType(bg_win32_handle(file)) == FILE_TYPE_DISK ? EISDIR : ESPIPE;
    }
    bg_os_close(file);
    return false;
}

bool bg_os_open(const char *path, unsigned flags, bg_file *file) {
    if (!(flags & BG_FILE_UNNAMED))
        return open_regular(path, flags, 0, file);
    *file = (bg_file){0};
    errno = ENOTSUP;
    return false;
}

bool bg_os_link(const bg_file *file, const char *path) {
    (void)file, (void)path;
    errno = ENOTSUP;
    return false;
}

static bool random_name(const char *stem, const char *joint, char path[BG_MAX_PATH]) {
    uint64_t number;
    if (!bg_os_random(&number, sizeof number))
        return false;
    errno = ENAMETOOLONG;
    return snprintf(path, BG_MAX_PATH, "%s%s%016" PRIx64, stem, joint, number) < BG_MAX_PATH;
}

bool bg_os_open_temporary(const char *folder, bg_file *file) {
    char path[BG_MAX_PATH];
    *file = (bg_file){0};
    return random_name(folder, "/bloomgate-", path) &&
           open_regular(path, BG_FILE_WRITE | BG_FILE_NEW | BG_FILE_PRIVATE,
                        FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, file);
}

const char *bg_os_temporary_folder(void) {
    static _Thread_local char folder[BG_MAX_PATH];
    bg_wide_path wide;
    DWORD length = GetEnvironmentVariableW(L"TMPDIR", wide, BG_MAX_PATH);
    length = length ? length : GetTempPathW(BG_MAX_PATH, wide);
    return length && length < BG_MAX_PATH && bg_win32_narrow(wide, folder) ? folder : ".";
}

bool bg_os_path_facts(const char *path, bg_file_facts *facts) {
    bg_file file;
    bool found = open_any(path, (open_request){FILE_READ_ATTRIBUTES}, &file) &&
                 bg_os_file_facts(&file, facts);
    bg_os_close(&file);
    return found;
}

/* Gives C:/a or //host/a, which callers can extend with "/." as they would any POSIX path. */
bool bg_os_real_path(const char *path, char real[BG_MAX_PATH]) {
    bg_file file;
    bg_wide_path wide;
    HANDLE mutex = lock_names(); /* a file that is being replaced has another name for a moment */
    bool found = open_any(path, (open_request){FILE_READ_ATTRIBUTES}, &file);
    DWORD length =
        found ? GetFinalPathNameByHandleW(bg_win32_handle(&file), wide, BG_MAX_PATH, 0) : 0;
    unlock_names(mutex);
    bg_os_close(&file);
    if (!found)
        return false;
    /* Some drives, such as those in memory, cannot say. */
    if ((length == 0 || length >= BG_MAX_PATH) && !bg_win32_widen(path, wide))
        return false;
    wchar_t *start = wide + wcslen(L"\\\\?\\");
    if (wcsncmp(start, L"UNC\\", 4) == 0)
        *(start += 2) = L'\\';
    for (wchar_t *slash = start; (slash = wcschr(slash, L'\\'));)
        *slash = L'/';
    return bg_win32_narrow(start, real);
}

/* FileRenameInfoEx, from Windows 10 on. Older headers lack its names. */
static bool rename_over_open_file(const char *from, const wchar_t *to) {
    enum { RENAME_INFO_EX = 22, REPLACE_IF_EXISTS = 1, POSIX_SEMANTICS = 2 };
    struct {
        DWORD flags;
        HANDLE folder;
        DWORD name_bytes;
        bg_wide_path name;
    } request = {REPLACE_IF_EXISTS | POSIX_SEMANTICS, NULL, (DWORD)(wcslen(to) * sizeof *to)};
    wmemcpy(request.name, to, wcslen(to));
    bg_file file;
    bool renamed = open_any(from, (open_request){DELETE}, &file) &&
                   SetFileInformationByHandle(bg_win32_handle(&file),
                                              (FILE_INFO_BY_HANDLE_CLASS)RENAME_INFO_EX, &request,
                                              sizeof request);
    bg_os_close(&file);
    return renamed;
}

static bool move(const wchar_t *from, const wchar_t *to, DWORD flags) {
    return MoveFileExW(from, to, flags | MOVEFILE_WRITE_THROUGH) || bg_win32_fail();
}

static bool move_aside_and_replace(const wchar_t *from, const wchar_t *to, const char *stem) {
    char aside_name[BG_MAX_PATH];
    bg_wide_path aside;
    if (!random_name(stem, ".old-", aside_name) || !bg_win32_widen(aside_name, aside) ||
        !move(to, aside, 0))
        return false;
    if (move(from, to, 0)) {
        bg_os_remove(aside_name);
        return true;
    }
    MoveFileExW(aside, to, MOVEFILE_WRITE_THROUGH);
    return false;
}

bool bg_os_rename(const char *from, const char *to, bool replace) {
    bg_wide_path wide_from, wide_to;
    if (!bg_win32_widen(from, wide_from) || !bg_win32_widen(to, wide_to))
        return false;
    /* A name has at most 255 characters, so a long one has no room for an ending. */
    const char *stem = wcslen(wcsrchr(wide_to, L'\\')) < 200 ? to : from;
    HANDLE mutex = lock_names();
    bool renamed = (replace && rename_over_open_file(from, wide_to)) ||
                   move(wide_from, wide_to, replace ? MOVEFILE_REPLACE_EXISTING : 0) ||
                   (replace && errno == EACCES && move_aside_and_replace(wide_from, wide_to, stem));
    unlock_names(mutex);
    return renamed;
}

/* DeleteFileW would refuse a file that is mapped. */
bool bg_os_remove(const char *path) {
    bg_file file;
    const DWORD attributes = FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT;
    bool removed = open_any(path, (open_request){DELETE, attributes}, &file);
    bg_os_close(&file);
    return removed;
}

bool bg_os_make_folder(const char *path) {
    bg_wide_path wide;
    bg_private_access access;
    return bg_win32_widen(path, wide) && bg_win32_private_access(&access) &&
           (CreateDirectoryW(wide, &access.attributes) || bg_win32_fail());
}

/* Not every drive can flush a folder, nor may every user. */
bool bg_os_sync_folder(const char *path) {
    bg_file folder;
    bool synced = open_any(path, (open_request){GENERIC_WRITE}, &folder) &&
                  (FlushFileBuffers(bg_win32_handle(&folder)) || bg_win32_fail());
    bg_os_close(&folder);
    return synced || errno == EACCES || errno == ENOTSUP || errno == EINVAL;
}

bool bg_os_list_folder(const char *path, void (*found)(void *context, const char *name),
                       void *context) {
    char text[BG_MAX_PATH + 2];
    bg_wide_path pattern;
    WIN32_FIND_DATAW entry;
    (void)snprintf(text, sizeof text, "%s/*", path);
    if (!bg_win32_widen(text, pattern))
        return false;
    HANDLE listing = FindFirstFileW(pattern, &entry);
    if (listing == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_FILE_NOT_FOUND || bg_win32_fail();
    do {
        if (bg_win32_narrow(entry.cFileName, text) && strcmp(text, ".") != 0 &&
            strcmp(text, "..") != 0)
            found(context, text);
    } while (FindNextFileW(listing, &entry));
    bool ended = GetLastError() == ERROR_NO_MORE_FILES || bg_win32_fail();
    FindClose(listing);
    return ended;
}
