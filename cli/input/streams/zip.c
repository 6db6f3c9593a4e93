#include "zip.h"

/* The records that close a zip: in zip64 an end and its locator, and always the plain end. */
enum {
    ZIP64_END_SIZE = 56,
    ZIP64_COUNT_AT = 32,
    ZIP64_DIRECTORY_SIZE_AT = 40,
    ZIP64_DIRECTORY_AT = 48,
    ZIP64_LOCATOR_SIZE = 20,
    END_SIZE = 22,
    COUNT_AT = 10,
    DIRECTORY_SIZE_AT = 12,
    DIRECTORY_AT = 16,
    COMMENT_SIZE_AT = 20
};

/* An entry of the directory. Its name, extra fields and comment follow it. */
enum { ENTRY_SIZE = 46, SYSTEM_AT = 5, SIZES_AT = 28, MODE_AT = 40, OFFSET_AT = 42 };
enum { UNIX = 3, MACOS = 19, TYPE_BITS = 0170000, LINK_TYPE = 0120000 };

/* Only the low bits of each field, as some programs let them overflow. */
typedef struct zip_end {
    const char *start, *stop; /* of the records */
    uint32_t members, directory_at, directory_size;
} zip_end;

/* Finds the last end record that is complete, with its comment. */
static bool find_end(bg_key tail, zip_end *found) {
    for (size_t stop = tail.size; stop >= END_SIZE; stop--) {
        const char *end = (const char *)tail.data + stop - END_SIZE;
        if (memcmp(end, "PK\5\6", 4) != 0 || stop + load16(end + COMMENT_SIZE_AT) > tail.size)
            continue;
        bool zip64 = stop >= ZIP64_END_SIZE + ZIP64_LOCATOR_SIZE + END_SIZE &&
                     memcmp(end - ZIP64_LOCATOR_SIZE, "PK\6\7", 4) == 0;
        const char *start = zip64 ? end - ZIP64_LOCATOR_SIZE - ZIP64_END_SIZE : end;
        *found = (zip_end){start, end + END_SIZE + load16(end + COMMENT_SIZE_AT),
                           load16(start + (zip64 ? ZIP64_COUNT_AT : COUNT_AT)),
                           load32(start + (zip64 ? ZIP64_DIRECTORY_AT : DIRECTORY_AT)),
                           load32(start + (zip64 ? ZIP64_DIRECTORY_SIZE_AT : DIRECTORY_SIZE_AT))};
        return true;
    }
    return false;
}

static bool list_links(bg_key tail, buffer *links, bool *in_order) {
    zip_end end;
    if (!find_end(tail, &end) || end.directory_size > slice_between(tail.data, end.start).size)
        return false;
    bg_key rest = slice_between(end.start - end.directory_size, end.start);
    *in_order = true;
    for (uint32_t offset = 0; rest.size >= ENTRY_SIZE && slice_starts_with(rest, "PK\1\2");) {
        const char *entry = rest.data, *sizes = entry + SIZES_AT;
        size_t size = ENTRY_SIZE + load16(sizes) + load16(sizes + 2) + load16(sizes + 4);
        bool is_link = (entry[SYSTEM_AT] == UNIX || entry[SYSTEM_AT] == MACOS) &&
                       (load16(entry + MODE_AT) & TYPE_BITS) == LINK_TYPE;
        if (size > rest.size || !buffer_append(links, &is_link, 1))
            return false;
        *in_order &= load32(entry + OFFSET_AT) >= offset;
        offset = load32(entry + OFFSET_AT);
        rest = slice_after(rest, size);
    }
    return rest.size == 0;
}

bool zip_list_links(bg_key tail, buffer *links) {
    bool in_order;
    return list_links(tail, links, &in_order) && in_order;
}

static const char *find_link_problem(bg_key tail) {
    buffer links = {0};
    bool in_order, listed = list_links(tail, &links, &in_order);
    bool has_link = !slice_is_zeros(slice_of(&links));
    buffer_free(&links);
    if (!listed)
        return "the zip's directory is damaged, or too large to be read from a pipe";
    if (has_link)
        return "the zip holds a symbolic link, which shows too late to be left out; give the zip "
               "as a file of its own, or unpack it";
    return NULL;
}

/* libarchive stops at the first directory, and passes over a member whose header is damaged. So the
 * end record must lie where it says, and count the members that were read. */
const char *zip_find_problem(bg_key tail, uint64_t size, size_t members, bool skipped_links) {
    zip_end end;
    if (!find_end(tail, &end))
        return ARCHIVE_DAMAGED;
    uint64_t end_at = size - slice_between(end.start, slice_end(tail)).size;
    if (end.directory_at + end.directory_size != (uint32_t)end_at ||
        !slice_is_zeros(slice_between(end.stop, slice_end(tail))))
        return "the zip archive is damaged, or joined to another file; name each as an input";
    if (end.members != (uint16_t)members)
        return ARCHIVE_DAMAGED;
    return skipped_links ? NULL : find_link_problem(tail);
}
