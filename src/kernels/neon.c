#include <bloomgate/detail/neon.h>

#include "kernels/ribbon/parities.h"
#include "kernels/table.h"

const bg_kernel bg_neon_kernel = BG_KERNEL("neon");
