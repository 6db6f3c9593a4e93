/* Completion for bash, zsh and fish. */
#pragma once

#include "common/command.h"

void print_completion(command_list commands, const char *shell);
