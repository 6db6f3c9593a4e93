/* The one place that asks what the CPU can do. */
#include "core/error.h"
#include "kernels/kernel.h"

#include <stdlib.h>
#include <string.h>

extern const bg_kernel bg_portable_kernel, bg_avx2_kernel, bg_avx512_kernel, bg_neon_kernel,
    bg_simd128_kernel;

/* The kernels of this build, slowest first. A CPU that runs one runs those before it. */
static const bg_kernel *const kernels[] = {
#if !BG_FOR_JAVASCRIPT
    &bg_portable_kernel,
#endif
#if defined(BG_X86_64)
    &bg_avx2_kernel,
    &bg_avx512_kernel,
#elif defined(BG_ARM64)
    &bg_neon_kernel,
#elif defined(BG_SIMD128)
    &bg_simd128_kernel,
#endif
};

static size_t count_usable(void) {
#ifdef BG_X86_64
    static _Atomic size_t count;
    if (count == 0)
        count = 1U + bg_cpu_runs_avx2() + bg_cpu_runs_avx512();
    return count;
#else
    return BG_LENGTH(kernels);
#endif
}

/* The kernels that this CPU and system run, fastest first. */
static const bg_kernel *kernel_at(size_t index) {
    size_t count = count_usable();
    return index < count ? kernels[count - 1 - index] : NULL;
}

const char *bg_kernel_name(size_t index) {
    const bg_kernel *kernel = kernel_at(index);
    return kernel ? kernel->name : NULL;
}

const bg_kernel *bg_fastest_kernel(void) { return kernel_at(0); }

bg_status bg_choose_kernel(const char *name, const bg_kernel **kernel) {
    name = name ? name : getenv("BLOOMGATE_KERNEL");
    for (size_t i = 0; (*kernel = kernel_at(i)); i++)
        if (!name || !*name || strcmp(name, (*kernel)->name) == 0)
            return BG_OK;
    return bg_fail_unknown("kernel (on this CPU)", name, bg_kernel_name);
}
