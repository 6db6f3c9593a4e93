/* What the fuzzers share. Each defines the first two functions. */
#pragma once

#include <bloomgate.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fuzz(bg_key input);

/* Calls add_seed for each input that the corpus starts with. */
void make_seeds(void);

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* A broken promise is a finding. */
#define require(condition) ((condition) ? (void)0 : report_finding(__FILE__, __LINE__, #condition))
_Noreturn void report_finding(const char *file, int line, const char *condition);

static inline bg_key text_key(const char *text) { return (bg_key){text, strlen(text)}; }

static inline bool same_bytes(bg_key a, bg_key b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* Removes the input's first byte, and gives 0 if it has none. */
uint8_t take_byte(bg_key *input);

/* Bytes that grow. The owner frees `data`. */
typedef struct blob {
    uint8_t *data;
    size_t size;
} blob;

void append(blob *to, bg_key more);
static inline bg_key view_of(blob bytes) { return (bg_key){bytes.data, bytes.size}; }

/* The seed is the choices, then the bytes. */
void add_seed(bg_key choices, bg_key bytes);

/* The path of a file, in memory, that holds these bytes until the next call. */
const char *path_holding(bg_key bytes);

/* ---- exercise.c ---- */

/* The filter's file. */
blob exported(const bg_filter *filter);

/* Queries, changes and saves a filter, and requires every promise that it makes. */
void exercise(bg_filter *filter);

/* Reads a file in the way that `choice` picks, and exercises it if it loads. */
void load_and_exercise(bg_key file, bg_options options, uint8_t choice);

/* ---- samples.c ---- */

/* Small files of every kind in our format, and in each other format that we can write. */
typedef void sample_callback(const char *format, bg_key file);
void each_native_sample(sample_callback *take);
void each_foreign_sample(sample_callback *take);

/* ---- repair.c ---- */

/* Gives one of our files the length and checksums that its fields call for, as far as it can. */
void repair_file(blob *file);
