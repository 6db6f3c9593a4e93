#include "shared.h"

#include "os/threads.h"

enum {
    MIN_HOMES = 1 << 16,
    MAX_TABLE_BYTES = 128 << 20, /* a sync reads the whole table */
    TABLE_GROWTH = 4,
    POLL_MICROSECONDS = 1000
};

/* ---- Mapping a generation ---- */

static void unmap_filter(bg_shared *set) {
    if (set->store.filter.bytes)
        bg_os_unmap(set->store.filter.bytes, set->store.filter.size);
    set->store.filter = (bg_run_filter){0};
    set->filter_id = 0;
}

static bg_status map_filter(bg_shared *set, uint64_t id, bg_run_filter filter, unsigned flags) {
    if (id == set->filter_id)
        return BG_OK;
    unmap_filter(set);
    if (id == 0)
        return BG_OK;
    bg_path path = bg_numbered_path(set->store.folder, id, "filter");
    BG_TRY(bg_map_shared_file(path.text, flags, filter.size, &filter.bytes));
    set->store.filter = filter;
    set->filter_id = id;
    return BG_OK;
}

/* Mapped runs are faster to search, but count as memory in use. So only small ones are mapped. */
static uint64_t mapped_size(const bg_shared *set) {
    uint64_t size = bg_store_size(&set->store);
    return size <= set->memory / 2 ? size : 0;
}

static void unload(bg_shared *set) {
    bg_store_close(&set->store);
    bg_live_close(&set->live);
}

static bg_status open_named_files(bg_shared *set) {
    const bg_live_header *header = &set->live.header;
    bg_run_filter filter = {header->filter_capacity, header->filter_size, header->filter_lanes};
    BG_TRY(map_filter(set, header->filter_id, filter, 0));
    BG_TRY(bg_store_open(&set->store, &header->manifest));
    if (mapped_size(set))
        bg_store_map(&set->store);
    return BG_OK;
}

/* Moves on to the current generation, unless the set has that already. */
static bg_status refresh(bg_shared *set) {
    const char *folder = set->store.folder;
    if (bg_live_is_current(&set->live, folder))
        return BG_OK;
    set->lacks_room = false;
    for (;;) {
        unload(set);
        BG_TRY(bg_live_open(&set->live, folder));
        bg_status status = open_named_files(set);
        if (status == BG_OK)
            return BG_OK;
        if (bg_live_is_current(&set->live, folder)) { /* or a later one has swept those files */
            unload(set);
            return status;
        }
    }
}

static uint64_t generation_of(const bg_shared *set) { return set->live.header.manifest.next_id; }

bg_status bg_shared_create(const char *folder, const bg_manifest *manifest) {
    void *bytes = NULL;
    BG_TRY(bg_map_shared_file(bg_named_path(folder, BG_CONTROL_NAME).text, BG_NEW_FILE,
                              sizeof(bg_control), &bytes));
    atomic_store(&((bg_control *)bytes)->counters.next_id, manifest->next_id + 1);
    bg_os_unmap(bytes, sizeof(bg_control));

    bg_draft draft;
    BG_TRY(bg_draft_create(&draft, folder, manifest->next_id));
    bg_status status = bg_live_write(&draft, &(bg_live_header){*manifest, MIN_HOMES});
    status = status == BG_OK ? bg_draft_publish(&draft, folder, BG_LIVE_NAME) : status;
    bg_draft_close(&draft);
    return status;
}

bg_status bg_shared_open(bg_shared *set, const char *folder, uint64_t memory) {
    void *bytes = NULL;
    *set = (bg_shared){.memory = memory};
    BG_TRY(bg_map_shared_file(bg_named_path(folder, BG_CONTROL_NAME).text, 0, sizeof(bg_control),
                              &bytes));
    set->control = bytes;
    set->store = (bg_store){folder, &set->control->counters};
    return refresh(set);
}

void bg_shared_close(bg_shared *set) {
    unload(set);
    unmap_filter(set);
    if (set->control)
        bg_os_unmap(set->control, sizeof *set->control);
    set->control = NULL;
}

/* ---- Making the next generation ---- */

/* Adding to a filter is not atomic, so a process takes it from the control file for that time. If
 * that process stops or dies, the next finds it gone, and goes on without. */
static bg_status flush_table(bg_shared *set, uint64_t *flushed) {
    bg_store *store = &set->store;
    bg_shared_table_seal(&set->live.table);
    *flushed = bg_shared_table_count(&set->live.table);
    if (atomic_exchange(&set->control->filter, 0) != set->filter_id ||
        bg_filter_is_outgrown(&store->filter, bg_store_count(store) + *flushed, set->memory))
        unmap_filter(set);
    bg_status status = bg_store_add_table(store, set->live.table.slots, *flushed);
    atomic_store(&set->control->filter, set->filter_id);
    return status;
}

static bg_status build_filter(bg_shared *set, uint64_t id) {
    BG_TRY(
        map_filter(set, id, bg_plan_filter(bg_store_count(&set->store), set->memory), BG_NEW_FILE));
    BG_TRY(bg_store_fill_filter(&set->store));
    atomic_store(&set->control->filter, id);
    return BG_OK;
}

/* The table follows the pace of adds, so that a set that is often synced keeps a small one. It gets
 * a third of the room, since slower processes still map the last one, and each has buffers. */
static uint64_t next_homes(const bg_shared *set, uint64_t flushed) {
    bg_run_filter filter = set->filter_id
                               ? set->store.filter
                               : bg_plan_filter(bg_store_count(&set->store), set->memory);
    uint64_t room = bg_table_memory(set->memory, &filter);
    room = bg_min((room - bg_min(room, mapped_size(set))) / 3, MAX_TABLE_BYTES);
    uint64_t wanted = bg_max(flushed * TABLE_GROWTH, set->live.header.homes / 2);
    return bg_max(bg_min(wanted + BG_TABLE_OVERHANG, room / sizeof(bg_digest)),
                  MIN_HOMES + BG_TABLE_OVERHANG) -
           BG_TABLE_OVERHANG;
}

/* Runs that the manifest on disk may name must wait for the next commit. */
static bg_status sweep(const bg_shared *set) {
    const bg_store *store = &set->store;
    bg_manifest committed;
    bg_run_entry filter = {.id = set->filter_id};
    BG_TRY(bg_manifest_read(store->folder, &committed));
    BG_TRY(bg_sweep_runs(store->folder, &store->origin, committed.next_id));
    return bg_sweep_folder(store->folder,
                           (bg_sweep){"filter", 0, store->origin.next_id, &filter, 1});
}

static bg_status publish_next(bg_shared *set, bg_draft *draft) {
    bg_store *store = &set->store;
    uint64_t flushed = 0;
    BG_TRY(flush_table(set, &flushed));
    bg_live_header header = {.homes = next_homes(set, flushed),
                             .filter_id = set->filter_id,
                             .filter_capacity = store->filter.capacity,
                             .filter_size = store->filter.size,
                             .filter_lanes = store->filter.lanes};
    BG_TRY(bg_store_describe(store, &header.manifest));
    BG_TRY(bg_live_write(draft, &header));
    BG_TRY(bg_draft_publish(draft, store->folder, BG_LIVE_NAME));
    store->origin = header.manifest;
    return BG_OK;
}

static bg_status rotate(bg_shared *set, bg_draft *draft, bool builds_filter) {
    uint64_t new_filter = builds_filter ? bg_store_new_id(&set->store) : 0;
    bg_status status = new_filter ? build_filter(set, new_filter) : BG_OK;
    status = status == BG_OK ? publish_next(set, draft) : status;
    if (status == BG_OK)
        status = sweep(set);
    else if (new_filter)
        (void)bg_os_remove(bg_numbered_path(set->store.folder, new_filter, "filter").text);
    unload(set);
    return status;
}

static bg_status commit(bg_shared *set, bg_draft *draft) {
    bg_manifest committed, manifest = set->store.origin;
    BG_TRY(bg_manifest_read(set->store.folder, &committed));
    BG_TRY(bg_store_sync(&set->store, committed.next_id));
    return bg_store_commit(&set->store, &manifest, draft);
}

typedef enum job { ROTATE, BUILD_FILTER, COMMIT } job;

/* A rotation is done once anyone has made the next generation. A filter is not worth a wait. */
static bg_status try_job(bg_shared *set, bg_lease *lease, job wanted, uint64_t generation) {
    for (;; bg_os_sleep(POLL_MICROSECONDS)) {
        bool is_held = false;
        BG_TRY(bg_lease_try(lease, &is_held));
        BG_TRY(refresh(set));
        if (wanted != COMMIT && generation_of(set) != generation)
            return BG_OK;
        if (is_held)
            return wanted == COMMIT ? commit(set, &lease->draft)
                                    : rotate(set, &lease->draft, wanted == BUILD_FILTER);
        if (wanted == BUILD_FILTER)
            return BG_OK;
    }
}

static bg_status run_job(bg_shared *set, job wanted) {
    uint64_t generation = generation_of(set);
    bg_status status = BG_CONFLICT;
    while (status == BG_CONFLICT) { /* another process took the lease over */
        bg_lease lease;
        status = bg_lease_open(&lease, set->store.folder, set->control);
        status = status == BG_OK ? try_job(set, &lease, wanted, generation) : status;
        bg_lease_close(&lease);
    }
    return status == BG_OK ? refresh(set) : status;
}

/* ---- Using it ---- */

/* Lookups go on without a filter if the disk has no room for one. */
static bg_status get_ready(bg_shared *set) {
    if (!set->live.map)
        BG_TRY(refresh(set));
    if (set->lacks_room || !bg_store_wants_filter(&set->store))
        return BG_OK;
    bg_status status = run_job(set, BUILD_FILTER);
    if (status != BG_IO)
        return status;
    BG_TRY(refresh(set));
    set->lacks_room = true;
    return BG_OK;
}

static bg_status find(bg_shared *set, const bg_digest *digests, size_t count, bool *found) {
    for (;;) {
        BG_TRY(bg_store_find(&set->store, digests, count, found));
        if (bg_slots_find(set->live.table.slots, digests, count, found) ||
            bg_live_is_current(&set->live, set->store.folder))
            return BG_OK;
        BG_TRY(refresh(set));
    }
}

bg_status bg_shared_test(bg_shared *set, const bg_digest *digests, size_t *count, bool adds,
                         bool *seen) {
    size_t all = *count, *done = count;
    *done = 0;
    BG_TRY(get_ready(set));
    if (!adds) {
        BG_TRY(find(set, digests, all, seen));
        *done = all;
    }
    while (*done < all) {
        BG_TRY(bg_store_find(&set->store, digests + *done, all - *done, seen + *done));
        *done += bg_shared_table_add(&set->live.table, digests + *done, all - *done, seen + *done);
        if (*done < all)
            BG_TRY(run_job(set, ROTATE));
    }
    return BG_OK;
}

bg_status bg_shared_count(bg_shared *set, uint64_t *count) {
    BG_TRY(refresh(set));
    *count = bg_store_count(&set->store) + bg_shared_table_count(&set->live.table);
    return BG_OK;
}

bg_status bg_shared_sync(bg_shared *set) {
    BG_TRY(refresh(set));
    if (!bg_shared_table_is_unused(&set->live.table))
        BG_TRY(run_job(set, ROTATE));
    const char *folder = set->store.folder;
    bg_manifest committed;
    BG_TRY(bg_manifest_read(folder, &committed));
    if (committed.next_id >= generation_of(set)) /* its writer may not have synced its name yet */
        return bg_os_sync_folder(folder) ? BG_OK : bg_fail_system("sync", folder);
    BG_TRY(bg_store_sync(&set->store, committed.next_id)); /* the slow part needs no lease */
    return run_job(set, COMMIT);
}
