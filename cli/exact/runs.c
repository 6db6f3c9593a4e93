#include "runs.h"

#include <unistd.h>

enum { MERGE_WAYS = 4, SEARCHES_AT_ONCE = 64, INTERPOLATIONS = 3 };

static void list_run(run_store *stored, run added) {
    size_t at = stored->count++;
    for (; at > 0 && stored->runs[at - 1].count < added.count; at--)
        stored->runs[at] = stored->runs[at - 1];
    stored->runs[at] = added;
}

void runs_open(run_store *stored, const char *folder, digest_secret secret) {
    *stored = (run_store){.folder = folder, .committed = manifest_open(folder, secret)};
    stored->next_id = stored->committed.next_id;
    for (size_t i = 0; i < stored->committed.run_count; i++) {
        run_entry each = stored->committed.runs[i];
        char path[PATH_MAX];
        run_file *file = run_file_open(run_path(folder, each.id, path), each.count);
        list_run(stored, (run){each.id, each.count, file});
    }
}

/* A committed run's file stays until a commit leaves it out. */
static void drop(const run_store *stored, run old) {
    char path[PATH_MAX];
    run_file_close(old.file);
    if (stored->folder && !manifest_find(&stored->committed, old.id))
        (void)unlink(run_path(stored->folder, old.id, path));
}

void runs_close(run_store *stored) {
    while (stored->count > 0)
        drop(stored, stored->runs[--stored->count]);
}

void runs_commit(run_store *stored) {
    if (stored->next_id == stored->committed.next_id)
        return;
    manifest list = {
        .secret = stored->committed.secret, .next_id = stored->next_id, .run_count = stored->count};
    for (size_t i = 0; i < stored->count; i++)
        list.runs[i] = (run_entry){stored->runs[i].id, stored->runs[i].count};
    manifest_commit(stored->folder, &list, &stored->committed);
    stored->committed = list;
}

/* ---- Writing ---- */

static run begin_run(run_store *stored, uint64_t count) {
    char path[PATH_MAX];
    uint64_t id = stored->next_id++;
    const char *name = stored->folder ? run_path(stored->folder, id, path) : NULL;
    return (run){id, count, run_file_create(name, count)};
}

static size_t block_size(uint64_t left) { return left < BLOCK_DIGESTS ? left : BLOCK_DIGESTS; }

typedef struct reader {
    run_file *file;
    block sorted;
    size_t at;
    digest next;
} reader;

#define END_OF_RUN (~(digest)0)

static void start_block(reader *source, block sorted) {
    *source =
        (reader){source->file, sorted, 0, sorted.count ? block_digest(sorted, 0) : END_OF_RUN};
}

static digest take_least(reader sources[MERGE_WAYS]) {
    reader *source = sources;
    for (reader *other = sources + 1; other < sources + MERGE_WAYS; other++)
        source = other->next < source->next ? other : source;
    digest least = source->next;
    if (++source->at < source->sorted.count)
        source->next = block_digest(source->sorted, source->at);
    else
        start_block(source, run_file_next(source->file));
    return least;
}

static void merge(run_store *stored, size_t first) {
    run *merging = stored->runs + first;
    reader sources[MERGE_WAYS];
    uint64_t total = 0;
    for (size_t i = 0; i < MERGE_WAYS; i++) {
        sources[i].file = merging[i].file;
        start_block(&sources[i], run_file_find(merging[i].file, 0));
        total += merging[i].count;
    }
    run merged = begin_run(stored, total);
    for (uint64_t at = 0; at < total; at += BLOCK_DIGESTS) {
        digest sorted[BLOCK_DIGESTS];
        size_t count = block_size(total - at);
        for (size_t i = 0; i < count; i++)
            sorted[i] = take_least(sources);
        run_file_append(merged.file, sorted, count);
    }
    run_file_finish(merged.file);

    for (size_t i = 0; i < MERGE_WAYS; i++)
        drop(stored, merging[i]);
    stored->count -= MERGE_WAYS;
    memmove(merging, merging + MERGE_WAYS, (stored->count - first) * sizeof(run));
    list_run(stored, merged);
}

/* A merge must at least double its largest run, which bounds how often a digest is rewritten. */
static bool merge_once(run_store *stored) {
    for (size_t first = 0; first + MERGE_WAYS <= stored->count; first++) {
        uint64_t others = 0;
        for (size_t i = 1; i < MERGE_WAYS; i++)
            others += stored->runs[first + i].count;
        if (others >= stored->runs[first].count) {
            merge(stored, first);
            return true;
        }
    }
    return false;
}

void runs_add(run_store *stored, const digest *sorted, size_t count) {
    run added = begin_run(stored, count);
    for (size_t at = 0; at < count; at += BLOCK_DIGESTS)
        run_file_append(added.file, sorted + at, block_size(count - at));
    run_file_finish(added.file);
    list_run(stored, added);
    while (merge_once(stored))
        continue;
}

/* ---- Reading ---- */

typedef struct search {
    digest value;
    bool *found;
    block sorted;
    size_t at;
} search;

/* Digests are uniform, so the gap between two tells how many lie between them. */
static void interpolate(search *each, uint64_t run_count) {
    digest here = block_digest(each->sorted, each->at);
    int64_t gap = (int64_t)(each->value >> 65) - (int64_t)(here >> 65);
    int64_t guess = (int64_t)each->at + (int64_t)(((__int128_t)gap * run_count) >> 63);
    guess = guess < 0 ? 0 : guess;
    each->at = (size_t)guess < each->sorted.count ? (size_t)guess : each->sorted.count - 1;
}

static bool walk_to_value(search each) {
    while (each.at > 0 && block_digest(each.sorted, each.at) > each.value)
        each.at--;
    while (each.at + 1 < each.sorted.count && block_digest(each.sorted, each.at) < each.value)
        each.at++;
    return block_digest(each.sorted, each.at) == each.value;
}

/* The searches take each step together, so that their cache misses overlap. */
static void search_blocks(search *searches, size_t count, uint64_t run_count) {
    for (int step = 0; step < INTERPOLATIONS; step++)
        for (size_t i = 0; i < count; i++)
            interpolate(&searches[i], run_count);
    for (size_t i = 0; i < count; i++)
        *searches[i].found = walk_to_value(searches[i]);
}

static void search_run(run in, const digest *digests, size_t count, bool *found) {
    search searches[SEARCHES_AT_ONCE];
    for (size_t i = 0; i < count;) {
        size_t started = 0;
        for (; i < count && started < SEARCHES_AT_ONCE; i++) {
            block sorted = found[i] ? (block){0} : run_file_find(in.file, digests[i]);
            if (sorted.count > 0)
                searches[started++] = (search){digests[i], &found[i], sorted, sorted.count / 2};
        }
        search_blocks(searches, started, in.count);
    }
}

void runs_find(const run_store *stored, const digest *digests, size_t count, bool *found) {
    memset(found, false, count);
    for (size_t i = 0; i < stored->count; i++)
        search_run(stored->runs[i], digests, count, found);
}

uint64_t runs_total(const run_store *stored) {
    uint64_t total = 0;
    for (size_t i = 0; i < stored->count; i++)
        total += stored->runs[i].count;
    return total;
}

void runs_scan(const run_store *stored, void (*visit)(void *context, block each), void *context) {
    for (size_t i = 0; i < stored->count; i++) {
        run_file *file = stored->runs[i].file;
        for (block each = run_file_find(file, 0); each.count > 0; each = run_file_next(file))
            visit(context, each);
    }
}
