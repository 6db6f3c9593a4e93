/* Two filters in front of memcached. One skips lookups of objects that were never cached. The other
 * admits an object only on its second recent request, so that one-off requests evict nothing. */
#include <bloomgate.h>

#include <err.h>
#include <libmemcached/memcached.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { REQUESTS = 20000, OBJECTS = 1000000, RECENT_REQUESTS = 5000, OBJECT_BYTES = 2000 };

typedef struct cache {
    memcached_st *server;
    bg_filter *ever_cached; /* right only while every write goes through this process */
    bg_filter *recent;
    int lookups, writes, hits;
} cache;

static void check(bg_status status) {
    if (status != BG_OK)
        errx(1, "%s", bg_last_error()->message);
}

static bool get(cache *c, const char *key) {
    memcached_return_t result;
    free(memcached_get(c->server, key, strlen(key), NULL, NULL, &result));
    if (result != MEMCACHED_SUCCESS && result != MEMCACHED_NOTFOUND)
        errx(1, "memcached: %s", memcached_strerror(c->server, result));
    c->lookups++;
    c->hits += result == MEMCACHED_SUCCESS;
    return result == MEMCACHED_SUCCESS;
}

static void set(cache *c, const char *key) {
    static const char object[OBJECT_BYTES];
    memcached_return_t result =
        memcached_set(c->server, key, strlen(key), object, sizeof object, 0, 0);
    if (result != MEMCACHED_SUCCESS)
        errx(1, "memcached: %s", memcached_strerror(c->server, result));
    c->writes++;
}

static void serve_plainly(cache *c, const char *key) {
    if (!get(c, key))
        set(c, key);
}

static void serve_with_filters(cache *c, const char *key) {
    size_t size = strlen(key);
    bool requested_lately;
    check(bg_test_and_add(c->recent, key, size, &requested_lately));
    if (bg_may_contain(c->ever_cached, key, size) && get(c, key))
        return;
    if (requested_lately) {
        check(bg_add(c->ever_cached, key, size));
        set(c, key);
    }
}

/* Each run has the same trace, under keys of its own. Object n is asked for in proportion to about
 * 1 / n, which is Zipf's law. */
static void replay(const char *name, void (*serve)(cache *, const char *), cache *c) {
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < REQUESTS; i++) {
        char key[64];
        snprintf(key, sizeof key, "%s:%d:%d", name, getpid(), (int)pow(OBJECTS, erand48(seed)));
        serve(c, key);
    }
    printf("%-8s %8d %8d %10.3f\n", name, c->lookups, c->writes, (double)c->hits / REQUESTS);
}

int main(int argc, char **argv) {
    long port = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (port < 1 || port > UINT16_MAX)
        errx(2, "usage: memcached_gate PORT");
    memcached_st *server = memcached_create(NULL);
    if (!server || memcached_server_add(server, "127.0.0.1", (in_port_t)port) != MEMCACHED_SUCCESS)
        errx(1, "cannot set up the memcached client");

    /* With no capacity, a filter grows as it needs to. */
    cache plain = {.server = server}, gated = {.server = server};
    check(bg_create(&(bg_options){.fp_rate = 0.01}, &gated.ever_cached));
    check(bg_create(&(bg_options){.kind = "window", .capacity = RECENT_REQUESTS}, &gated.recent));

    printf("%-8s %8s %8s %10s\n", "filters", "lookups", "writes", "hit ratio");
    replay("without", serve_plainly, &plain);
    replay("with", serve_with_filters, &gated);
    printf("The filters saved %d lookups and %d writes.\n", plain.lookups - gated.lookups,
           plain.writes - gated.writes);

    bg_free(gated.recent);
    bg_free(gated.ever_cached);
    memcached_free(server);
    return 0;
}
