/* What compilers spell differently. No other file of the library uses a compiler's extensions. */
#pragma once

#include <stdint.h>

#define BG_INLINE static inline __attribute__((always_inline))
#define BG_NOINLINE __attribute__((noinline))
#define BG_FLATTEN __attribute__((flatten))
#define BG_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define BG_PRAGMA(text) _Pragma(#text)
#define BG_UNROLL(times) BG_PRAGMA(GCC unroll times)

#define bg_likely(condition) __builtin_expect(!!(condition), 1)
#define bg_unreachable() __builtin_unreachable()
#define bg_prefetch(address) __builtin_prefetch(address)
#define bg_prefetch_to_write(address) __builtin_prefetch(address, 1)

BG_INLINE unsigned bg_popcount(uint64_t value) { return (unsigned)__builtin_popcountll(value); }
BG_INLINE unsigned bg_parity(uint64_t value) { return (unsigned)__builtin_parityll(value); }

/* For these two, `value` is not zero. */
BG_INLINE unsigned bg_trailing_zeros(uint64_t value) { return (unsigned)__builtin_ctzll(value); }
BG_INLINE unsigned bg_leading_zeros(uint64_t value) { return (unsigned)__builtin_clzll(value); }
