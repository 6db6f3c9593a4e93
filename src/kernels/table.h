/* Compiles every loop for the instruction set of the file that includes this. */
#pragma once

#include "kernels/cuckoo/loops.h"
#include "kernels/loops.h"
#include "kernels/ribbon/loops.h"

#define BG_KERNEL(kernel_name)                                                                     \
    { .name = (kernel_name), BG_BLOCK_LOOPS, .cuckoo = &cuckoo_loops, .ribbon = &ribbon_loops }
