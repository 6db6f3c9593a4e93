/* A crawler's seen-set, shared by several threads. A URL that the filter calls new is stored with
 * no search. A "maybe" is settled by the exact store, so no page is missed or visited twice. */
#include <bloomgate.h>

#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PAGES = 200000, LINKS = 4, THREADS = 4, SHARDS = 16384, URL_SIZE = 40 };

typedef struct entry {
    const struct entry *older; /* in its shard */
    char url[URL_SIZE];
} entry;

/* The exact store stands for a log on disk: cheap to append to, and costly to search. Its entries,
 * in order, are also the pages to visit. */
static entry entries[PAGES];
static atomic_int stored, searches, false_alarms;
static struct shard {
    pthread_mutex_t lock;
    const entry *newest;
} shards[SHARDS];

static bg_filter *seen;
static atomic_int next_to_visit, visits[PAGES];

static void check(bg_status status) {
    if (status != BG_OK)
        errx(1, "%s", bg_last_error()->message);
}

static bool search(const struct shard *shard, const char *url) {
    searches++;
    for (const entry *e = shard->newest; e; e = e->older)
        if (strcmp(e->url, url) == 0)
            return true;
    false_alarms++;
    return false;
}

static void append(struct shard *shard, const char *url) {
    int index = stored++;
    if (index >= PAGES)
        errx(1, "a page was stored twice");
    entries[index].older = shard->newest;
    snprintf(entries[index].url, URL_SIZE, "%s", url);
    shard->newest = &entries[index];
}

static void discover(const char *url) {
    bg_hash hash;
    check(bg_hash_many(seen, &(bg_key){url, strlen(url)}, 1, &hash));
    struct shard *shard = &shards[hash.low % SHARDS];

    /* The filter needs no lock. This one stops a second thread from hearing "maybe" and searching
     * before the first has stored the URL. */
    pthread_mutex_lock(&shard->lock);
    bool maybe;
    check(bg_test_and_add_many_hashes(seen, &hash, 1, &maybe));
    if (!maybe || !search(shard, url))
        append(shard, url);
    pthread_mutex_unlock(&shard->lock);
}

/* The generated web: two links make a tree that reaches every page, and the rest are scattered. */
static void visit(const char *url) {
    long page = strtol(strrchr(url, '/') + 1, NULL, 10);
    visits[page]++;
    long links[LINKS] = {2 * page + 1, 2 * page + 2, page * 7919 + 13, page * page + 7};
    for (int i = 0; i < LINKS; i++) {
        char link[URL_SIZE];
        snprintf(link, sizeof link, "https://example.com/page/%ld", links[i] % PAGES);
        discover(link);
    }
}

static void *visit_until(void *end) {
    for (int i = next_to_visit++; i < *(const int *)end; i = next_to_visit++)
        visit(entries[i].url);
    return NULL;
}

/* Breadth first: each round visits the pages that the last one found. */
static void crawl(const char *start) {
    discover(start);
    for (int done = 0, end = stored; done < end; done = end, end = stored) {
        pthread_t threads[THREADS];
        next_to_visit = done;
        for (int i = 0; i < THREADS; i++)
            if (pthread_create(&threads[i], NULL, visit_until, &end) != 0)
                errx(1, "cannot start a thread");
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
}

int main(void) {
    check(bg_create(&(bg_options){.capacity = PAGES, .fp_rate = 0.01, .concurrent = true}, &seen));
    for (int i = 0; i < SHARDS; i++)
        pthread_mutex_init(&shards[i].lock, NULL);
    crawl("https://example.com/page/0");
    bg_free(seen);

    int once = 0;
    for (int i = 0; i < PAGES; i++)
        once += visits[i] == 1;
    printf("pages: %d\n", PAGES);
    printf("visited exactly once: %d\n", once);
    printf("new pages that the filter alone would have missed: %d\n", false_alarms);
    printf("searches of the store: %d\n", searches);
    printf("searches saved: %d\n", stored - false_alarms);
    return once != PAGES;
}
