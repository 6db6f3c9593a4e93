/* Compiles every loop for the instruction set of the file that includes this. */
#pragma once

#include "kernels/loops.h"
#include "kinds/static/loops.h"

#define BG_KERNEL(kernel_name) {.name = (kernel_name), BG_BLOCK_LOOPS, .ribbon = &ribbon_loops}
