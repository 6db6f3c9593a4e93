#include "command.h"

bool help_wanted;

static const option help_option = {
    .name = "help", .letter = 'h', .help = "Show this help", FLAG_OPTION(&help_wanted)};

const option *option_at(const command *chosen, size_t index) {
    for (const option_group *const *group = chosen->groups; *group; group++)
        for (const option *row = (*group)->options; row->name; row++)
            if (index-- == 0)
                return row;
    return index == 0 ? &help_option : NULL;
}
