#include "live.h"

#include "os/system.h"

enum {
    TABLE_OFFSET = 4096,
    TALLY_OFFSET = TABLE_OFFSET - BG_LINE_BYTES,
    HUGE_PAGE_BYTES = 2 << 20
};

_Static_assert(sizeof(bg_live_header) <= TALLY_OFFSET, "the header has room");

static uint64_t size_for(const bg_live_header *header) {
    return TABLE_OFFSET + ((header->homes + BG_TABLE_OVERHANG) * sizeof(bg_digest));
}

static uint64_t checksum_of(const bg_live_header *header) {
    return bg_exact_checksum(header, offsetof(bg_live_header, checksum));
}

bg_status bg_live_write(const bg_draft *draft, bg_live_header *header) {
    header->checksum = checksum_of(header);
    return bg_os_reserve(&draft->file, size_for(header)) &&
                   bg_os_write(&draft->file, 0, header, sizeof *header)
               ? BG_OK
               : bg_fail_system("write", draft->path.text);
}

/* On small pages, each process would fault on every one of them. */
static void *map_for_probes(const bg_file *file, size_t size) {
    void *bytes = bg_os_map(file, size, true);
    if (bytes && size >= HUGE_PAGE_BYTES)
        bg_os_use_huge_pages(bytes, size);
    return bytes;
}

static bg_status map_file(bg_live *live, const bg_file *file, const char *path) {
    bg_live_header *header = &live->header;
    if (!bg_os_file_facts(file, &live->facts) ||
        !bg_os_read(file, 0, header, bg_min(live->facts.size, sizeof *header)))
        return bg_fail_system("read", path);
    if (header->checksum != checksum_of(header))
        return bg_fail_damaged(path, "it fails its checksum");
    BG_TRY(bg_manifest_check(&header->manifest, path));
    if (header->homes > SIZE_MAX / 32 || live->facts.size != size_for(header))
        return bg_fail_damaged(path, "its size is wrong");
    char *bytes = live->map = map_for_probes(file, live->facts.size);
    if (!bytes)
        return bg_fail_system("map", path);
    live->table = (bg_shared_table){{(bg_digest *)(bytes + TABLE_OFFSET), header->homes},
                                    (_Atomic uint64_t *)(bytes + TALLY_OFFSET)};
    return BG_OK;
}

bg_status bg_live_open(bg_live *live, const char *folder) {
    *live = (bg_live){0};
    bg_path path = bg_named_path(folder, BG_LIVE_NAME);
    bg_file file;
    if (!bg_os_open(path.text, BG_FILE_WRITE, &file))
        return bg_fail_system("open", path.text);
    bg_status status = map_file(live, &file, path.text);
    bg_os_close(&file);
    return status;
}

void bg_live_close(bg_live *live) {
    if (live->map)
        bg_os_unmap(live->map, live->facts.size);
    live->map = NULL;
}

/* The mapping keeps the file's inode from being used again. */
bool bg_live_is_current(const bg_live *live, const char *folder) {
    bg_file_facts now;
    return live->map && bg_os_path_facts(bg_named_path(folder, BG_LIVE_NAME).text, &now) &&
           bg_same_file(&now, &live->facts);
}

bg_status bg_map_shared_file(const char *path, unsigned flags, uint64_t size, void **bytes) {
    bg_file file;
    bg_file_facts facts;
    *bytes = NULL;
    bool is_ready = bg_os_open(path, flags | BG_FILE_WRITE, &file) &&
                    (!(flags & BG_FILE_NEW) || bg_os_reserve(&file, size)) &&
                    bg_os_file_facts(&file, &facts);
    if (is_ready && facts.size == size)
        *bytes = map_for_probes(&file, size);
    bg_os_close(&file);
    if (is_ready && facts.size != size)
        return bg_fail_damaged(path, "its size is wrong");
    return *bytes ? BG_OK : bg_fail_system(flags & BG_FILE_NEW ? "write" : "map", path);
}
