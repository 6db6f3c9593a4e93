/* The one place that asks what the CPU can do. */
#include "core/error.h"
#include "kernels/kernel.h"

#include <stdlib.h>
#include <string.h>

extern const bg_kernel bg_portable_kernel, bg_avx2_kernel, bg_avx512_kernel, bg_neon_kernel;

/* The kernels that this CPU and system run, fastest first. */
static const bg_kernel *kernel_at(size_t index) {
    const bg_kernel *usable[3];
    size_t count = 0;
#if defined(__x86_64__)
    __builtin_cpu_init();
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
    if (avx2 && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vpopcntdq"))
        usable[count++] = &bg_avx512_kernel;
    if (avx2)
        usable[count++] = &bg_avx2_kernel;
#elif defined(__aarch64__)
    usable[count++] = &bg_neon_kernel;
#endif
    usable[count++] = &bg_portable_kernel;
    return index < count ? usable[index] : NULL;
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
