/* Takes the module's place in a build that leaves it out. */
#include "core/error.h"

#include <bloomgate/index.h>

static bg_status refuse(void) {
    return bg_fail(BG_UNSUPPORTED,
                   "this build leaves out indexes; rebuild with -DBLOOMGATE_INDEX=ON");
}

bg_status bg_index_update(const char *path, const bg_index_options *options,
                          bg_index_state *before) {
    (void)path, (void)options, (void)before;
    return refuse();
}

bg_status bg_index_open(const char *path, bg_index **index) {
    (void)path;
    *index = NULL;
    return refuse();
}

bg_status bg_index_find(const bg_index *index, const bg_key *keys, size_t count,
                        bg_path_callback *found, void *context, bg_index_state *state) {
    (void)index, (void)keys, (void)count, (void)found, (void)context, (void)state;
    return refuse();
}

void bg_index_free(bg_index *index) { (void)index; }

const bg_index_recipe *bg_index_describe(const bg_index *index) {
    (void)index;
    return NULL;
}

const bg_filter *bg_index_key_filter(const bg_index *index) {
    (void)index;
    return NULL;
}
