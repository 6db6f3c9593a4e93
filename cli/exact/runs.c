#include "runs.h"

#include "report.h"

enum { MERGE_WAYS = 4, SEARCHES_AT_ONCE = 64, INTERPOLATIONS = 3 };

static const char format_name[sizeof((manifest){0}.format)] = "bloomgate set 1";

static bool lists(const manifest *list, uint64_t id) {
    for (size_t i = 0; i < list->run_count; i++)
        if (list->runs[i].id == id)
            return true;
    return false;
}

/* Drops the runs that were merged away, or that a crash left uncommitted. */
static void sweep(run_store *stored) {
    for (uint64_t id = 0; (id = store_next_run(stored->disk, id));)
        if (!lists(&stored->current, id) && !lists(&stored->committed, id))
            store_drop_run(stored->disk, id);
}

static digest checksum_of(const manifest *list) {
    return digest_of(&list->secret, (bg_key){list, offsetof(manifest, checksum)});
}

static digest sum_of(block digests) {
    digest sum = 0;
    for (size_t i = 0; i < digests.count; i++)
        sum += block_digest(digests, i);
    return sum;
}

void runs_open(run_store *stored, const char *path, digest_secret secret) {
    manifest found = {.secret = secret, .next_id = 1};
    memcpy(found.format, format_name, sizeof format_name);
    stored->disk = store_open(path);
    bg_key root = store_read_root(stored->disk);
    if (root.size == sizeof found)
        memcpy(&found, root.data, sizeof found);
    bool is_whole =
        root.size == 0 || (root.size == sizeof found && found.checksum == checksum_of(&found));
    if (!is_whole || found.run_count >= MAX_RUNS ||
        memcmp(found.format, format_name, sizeof format_name) != 0)
        die("%s is damaged, or was written by a later release", path);
    stored->current = stored->committed = found;
    sweep(stored);
}

void runs_close(run_store *stored) { store_close(stored->disk); }

void runs_commit(run_store *stored) {
    stored->current.checksum = checksum_of(&stored->current);
    store_write_root(stored->disk, (bg_key){&stored->current, sizeof stored->current});
    stored->committed = stored->current;
    sweep(stored);
}

/* ---- Writing ---- */

static void list_run(manifest *list, run added) {
    size_t at = list->run_count++;
    for (; at > 0 && list->runs[at - 1].count < added.count; at--)
        list->runs[at] = list->runs[at - 1];
    list->runs[at] = added;
}

static void append(run_store *stored, run *to, const digest *sorted, size_t count) {
    for (size_t at = 0; at < count; at += BLOCK_DIGESTS)
        store_append(stored->disk, to->id, sorted + at,
                     count - at < BLOCK_DIGESTS ? count - at : BLOCK_DIGESTS);
    to->count += count;
    to->sum += sum_of((block){(const char *)sorted, count});
}

/* It works on copies, because writing the merged run moves the store's pages. */
typedef struct reader {
    uint64_t id;
    size_t at, count;
    digest digests[BLOCK_DIGESTS];
} reader;

#define END_OF_RUN (~(digest)0)

static void read_from(store *disk, reader *source, digest least) {
    block next = store_find(disk, source->id, least);
    source->at = 0;
    source->count = next.count;
    source->digests[0] = END_OF_RUN;
    if (next.count > 0)
        memcpy(source->digests, next.bytes, next.count * sizeof(digest));
}

static digest take_least(store *disk, reader sources[MERGE_WAYS]) {
    reader *source = sources;
    for (reader *other = sources + 1; other < sources + MERGE_WAYS; other++)
        source = other->digests[other->at] < source->digests[source->at] ? other : source;
    digest least = source->digests[source->at];
    if (++source->at == source->count)
        read_from(disk, source, least + 1);
    return least;
}

static void merge(run_store *stored, size_t first) {
    manifest *list = &stored->current;
    reader sources[MERGE_WAYS];
    uint64_t left = 0;
    for (size_t i = 0; i < MERGE_WAYS; i++) {
        sources[i].id = list->runs[first + i].id;
        left += list->runs[first + i].count;
        read_from(stored->disk, &sources[i], 0);
    }
    run merged = {.id = list->next_id++};
    while (left > 0) {
        digest sorted[BLOCK_DIGESTS];
        size_t count = 0;
        for (; count < BLOCK_DIGESTS && left > 0; left--)
            sorted[count++] = take_least(stored->disk, sources);
        append(stored, &merged, sorted, count);
    }
    list->run_count -= MERGE_WAYS;
    memmove(list->runs + first, list->runs + first + MERGE_WAYS,
            (list->run_count - first) * sizeof(run));
    list_run(list, merged);
    sweep(stored);
}

/* A merge must at least double its largest run, which bounds how often a digest is rewritten. */
static bool merge_once(run_store *stored) {
    const manifest *list = &stored->current;
    for (size_t first = 0; first + MERGE_WAYS <= list->run_count; first++) {
        uint64_t others = 0;
        for (size_t i = 1; i < MERGE_WAYS; i++)
            others += list->runs[first + i].count;
        if (others >= list->runs[first].count) {
            merge(stored, first);
            return true;
        }
    }
    return false;
}

void runs_add(run_store *stored, const digest *sorted, size_t count) {
    run added = {.id = stored->current.next_id++};
    append(stored, &added, sorted, count);
    list_run(&stored->current, added);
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

static void search_run(store *disk, run in, const digest *digests, size_t count, bool *found) {
    search searches[SEARCHES_AT_ONCE];
    for (size_t i = 0; i < count;) {
        size_t started = 0;
        for (; i < count && started < SEARCHES_AT_ONCE; i++) {
            block sorted = found[i] ? (block){0} : store_find(disk, in.id, digests[i]);
            if (sorted.count > 0)
                searches[started++] = (search){digests[i], &found[i], sorted, sorted.count / 2};
        }
        search_blocks(searches, started, in.count);
    }
}

void runs_find(const run_store *stored, const digest *digests, size_t count, bool *found) {
    memset(found, false, count);
    for (size_t i = 0; i < stored->current.run_count; i++)
        search_run(stored->disk, stored->current.runs[i], digests, count, found);
}

uint64_t runs_total(const run_store *stored) {
    uint64_t total = 0;
    for (size_t i = 0; i < stored->current.run_count; i++)
        total += stored->current.runs[i].count;
    return total;
}

void runs_scan(const run_store *stored, void (*visit)(void *context, block each), void *context) {
    for (size_t i = 0; i < stored->current.run_count; i++) {
        run each = stored->current.runs[i];
        digest least = 0;
        while (each.count > 0) {
            block next = store_find(stored->disk, each.id, least);
            if (next.count == 0 || next.count > each.count)
                break;
            visit(context, next);
            each.count -= next.count;
            each.sum -= sum_of(next);
            least = block_digest(next, next.count - 1) + 1;
        }
        if (each.count != 0 || each.sum != 0)
            die("the state is damaged: its keys are not those that were stored");
    }
}
