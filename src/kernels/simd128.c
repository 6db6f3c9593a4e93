#include <bloomgate/detail/simd128.h>

#include "kernels/ribbon/parities.h"
#include "kernels/table.h"

const bg_kernel bg_simd128_kernel = BG_KERNEL("simd128");
