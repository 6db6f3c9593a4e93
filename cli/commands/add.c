#include "common/filter_file.h"
#include "common/key_input.h"
#include "common/update.h"

#include <stdlib.h>

static bool force;

static int run(arguments operands) {
    change_file((change){.past_capacity = force}, operands);
    return EXIT_SUCCESS;
}

static const option_group options = {
    "Options",
    (const option[]){
        {"force", 'f', NULL, "Go past the capacity, at a higher false-positive rate",
         FLAG_OPTION(&force)},
        {0},
    },
};

const command add_command = {
    .name = "add",
    .usage = "FILTER [OPTION...] [INPUT...]",
    .summary = "Add keys to a filter",
    .description = "Adds the keys in the input to FILTER: all of them, or on any error none. Going "
                   "past the filter's capacity is an error. Commands that change the same file "
                   "take turns, and readers see the old filter until the new one is whole.",
    .examples = "bloomgate add seen.bgf today.txt",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .groups = {&options, &opening_option_group, &input_option_group, &list_option_group},
    .run = run,
};
