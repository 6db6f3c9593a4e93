/* Just enough of a server to load the Redis module into a fuzzer. */
#pragma once

#include "fuzz.h"

#include "host/api.h"

enum { SERVER_KEYS = 4, SERVER_TYPES = 8, MAX_WORDS = 256 };

struct redis_string {
    blob bytes;
};

/* A command's words, or the fields of a value in the RDB, where a number is its 8 bytes. */
struct redis_io {
    redis_string words[MAX_WORDS];
    size_t count, next;
    bool failed; /* there were too few words, or too many */
};

struct redis_type {
    redis_type_methods methods;
    int encoding;
};

struct redis_key {
    redis_type *type; /* NULL if the key does not exist */
    void *value;
};

struct redis_digest {
    blob bytes;
};

extern redis_type server_types[SERVER_TYPES];

void start_server(void);

/* A key's name is its first byte, modulo SERVER_KEYS. */
redis_key *key_named(bg_key name);
void delete_key(redis_key *key);

void add_word(redis_io *list, bg_key word);
void free_words(redis_io *list);

/* Runs a command, if the module has it, and requires exactly one whole reply. */
void run_command(redis_io *command);

/* Receives each command of an AOF rewrite. The fuzzer sets it. */
extern void (*on_rewrite)(redis_io *command);
