#include "common/filter_file.h"
#include "common/key_input.h"
#include "common/update.h"

#include <stdlib.h>

static int run(arguments operands) {
    change_file((change){.removes = true, .past_capacity = true}, operands);
    return EXIT_SUCCESS;
}

const command remove_command = {
    .name = "remove",
    .usage = "FILTER [OPTION...] [INPUT...]",
    .summary = "Remove keys from a counting or cuckoo filter",
    .description = "Removes one occurrence of each key in the input from FILTER.\n"
                   "Remove only keys that were added: removing a key that was never added can "
                   "erase another. Where the filter can tell, one such key refuses the whole "
                   "command, which changes nothing. It cannot tell for a false positive.",
    .examples = "bloomgate remove sessions.bgf expired.txt",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .groups = {&opening_option_group, &input_option_group, &list_option_group},
    .run = run,
};
