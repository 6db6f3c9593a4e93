/* Plain C. Every other kernel must match its bytes. */
#include <bloomgate/detail/portable.h>

#include "kernels/ribbon/parities.h"
#include "kernels/table.h"

const bg_kernel bg_portable_kernel = BG_KERNEL("portable");
