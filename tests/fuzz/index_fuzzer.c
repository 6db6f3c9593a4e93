/* The reader of an index. The input is a byte of choices, then the file. */
#include "fuzz.h"

#include "modules/index/file.h"

#include <unistd.h>

static char folder[] = "/tmp/index-fuzzer-XXXXXX", index_path[64], keys_path[64];

static void write_file(const char *path, bg_key bytes) {
    FILE *file = fopen(path, "w");
    require(file && (bytes.size == 0 || fwrite(bytes.data, 1, bytes.size, file) == bytes.size));
    require(fclose(file) == 0);
}

static void remove_folder(void) {
    unlink(index_path);
    unlink(keys_path);
    rmdir(folder);
}

static void make_folder(void) {
    if (index_path[0])
        return;
    require(mkdtemp(folder) && atexit(remove_folder) == 0);
    snprintf(index_path, sizeof index_path, "%s/index", folder);
    snprintf(keys_path, sizeof keys_path, "%s/keys", folder);
    write_file(keys_path, text_key("7\n"));
}

/* Gives the file the checksums that its fields call for, so that the fuzzer gets past them. */
static void reseal(blob file) {
    bg_index_header *header = (bg_index_header *)file.data;
    if (file.size < sizeof *header)
        return;
    uint64_t listing = (header->file_count * sizeof(bg_index_entry)) + header->names_size;
    bg_seal_index_header(header, (bg_key){header + 1, bg_min(listing, file.size - sizeof *header)});
}

static void check_path(void *context, const char *path) {
    (void)context;
    require(strcmp(path, keys_path) == 0);
}

/* Any other root would lead out of the fuzzer's own folder. */
static bool stays_inside(const bg_index *index) {
    for (size_t i = 0; i < index->root_count; i++)
        if (strstr(index->roots[i], "..") || strchr(index->roots[i], '/'))
            return false;
    return true;
}

void fuzz(bg_key input) {
    make_folder();
    bool as_it_is = take_byte(&input) == 0xff;
    blob file = {0};
    append(&file, input);
    if (!as_it_is)
        reseal(file);
    write_file(index_path, view_of(file));
    free(file.data);

    bg_index *index = NULL;
    if (bg_index_open(index_path, &index) != BG_OK)
        return;
    for (size_t i = 0; i < index->recipe.setting_count; i++)
        require(strlen(index->recipe.settings[i]) < input.size);
    for (size_t i = 0; i < index->file_count; i++) {
        bg_filter *filter = NULL;
        if (bg_view_indexed_filter(index, &index->files[i], &filter) == BG_OK)
            bg_may_contain(filter, "7", 1);
        bg_free(filter);
    }
    bg_index_state state;
    bg_key key = text_key("7");
    if (stays_inside(index) && bg_index_find(index, &key, 1, check_path, NULL, &state) == BG_OK)
        require(state.files <= 1 && state.gone <= index->file_count);
    bg_index_free(index);
}

static bg_status add_seven(void *context, const bg_index_job *job) {
    (void)context;
    return bg_add(job->filter, "7", 1);
}

void make_seeds(void) {
    make_folder();
    for (const char *const *type = (const char *[]){"bytes", "int64", NULL}; *type; type++) {
        bg_index_options options = {.paths = (const char *[]){folder, keys_path},
                                    .path_count = 2,
                                    .recipe = {*type, .settings = (const char *[]){"column=a"}, 1},
                                    .read_keys = add_seven};
        bg_index *index = NULL;
        require(bg_index_update(index_path, &options, NULL) == BG_OK);
        require(bg_index_open(index_path, &index) == BG_OK);
        add_seed((bg_key){"", 1}, index->mapping);
        bg_index_free(index);
    }
}
