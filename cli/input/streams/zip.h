/* The directory at the end of a zip archive, which libarchive ignores when it reads a stream.
 * `tail` is the archive's last bytes, or all of them. */
#pragma once

#include "stream.h"

enum {
    ZIP_END_REACH = 56 + 20 + 22 + UINT16_MAX, /* the end records, with the longest comment */
    ZIP_MAX_DIRECTORY = 128 << 20
};

/* Appends a flag for each member, in the order of their data: whether it is a symbolic link. False
 * if the directory does not tell. */
bool zip_list_links(bg_key tail, buffer *links);

/* Checks an archive of `size` bytes from which `members` were read. Returns a message, or NULL. */
const char *zip_find_problem(bg_key tail, uint64_t size, size_t members, bool skipped_links);
