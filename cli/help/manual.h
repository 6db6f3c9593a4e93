/* The manual page. */
#pragma once

#include "common/command.h"

/* Prints it as input for scdoc. */
void print_manual(command_list commands);
