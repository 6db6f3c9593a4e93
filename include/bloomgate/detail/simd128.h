/* The primitives in WebAssembly's SIMD. It cannot shift each lane by its own amount, so a bit's
 * number goes to every byte of its lane, and a table gives the bit to the one byte that has it. */
#pragma once

#include "blocks.h"

#include <wasm_simd128.h>

/* `first_bits` is the number of each byte's lowest bit. The table gives 0 past its end. */
BG_INLINE v128_t bg_bits_numbered(v128_t numbers, v128_t first_bits) {
    v128_t table = wasm_u64x2_make(UINT64_C(0x8040201008040201), 0);
    return wasm_i8x16_swizzle(table, wasm_v128_xor(numbers, first_bits));
}

/* The bits of the line's nth 16 bytes. */
BG_INLINE v128_t bg_line_mask(uint64_t pattern, size_t nth) {
    v128_t pick = wasm_u64x2_make(BG_EACH_BYTE(2 * nth), BG_EACH_BYTE(2 * nth + 1));
    return bg_bits_numbered(wasm_i8x16_swizzle(wasm_u64x2_splat(pattern), pick),
                            wasm_u64x2_splat(UINT64_C(0x3830282018100800)));
}

BG_INLINE v128_t bg_split_mask(uint32_t pattern, size_t nth) {
    v128_t salts = wasm_v128_load(bg_split_salts + 4 * nth);
    v128_t numbers = wasm_u32x4_shr(wasm_i32x4_mul(salts, wasm_u32x4_splat(pattern)), 27);
    v128_t pick = wasm_u32x4_make(0, 0x04040404, 0x08080808, 0x0c0c0c0c);
    return bg_bits_numbered(wasm_i8x16_swizzle(numbers, pick), wasm_u32x4_splat(0x18100800));
}

BG_INLINE v128_t bg_missing(const uint8_t *bytes, v128_t first, v128_t second) {
    return wasm_v128_or(wasm_v128_andnot(first, wasm_v128_load(bytes)),
                        wasm_v128_andnot(second, wasm_v128_load(bytes + 16)));
}

BG_INLINE void bg_or256(uint8_t *bytes, v128_t first, v128_t second) {
    wasm_v128_store(bytes, wasm_v128_or(wasm_v128_load(bytes), first));
    wasm_v128_store(bytes + 16, wasm_v128_or(wasm_v128_load(bytes + 16), second));
}

BG_INLINE bool bg_line_has(const uint8_t *line, uint64_t pattern) {
    return !wasm_v128_any_true(
        wasm_v128_or(bg_missing(line, bg_line_mask(pattern, 0), bg_line_mask(pattern, 1)),
                     bg_missing(line + 32, bg_line_mask(pattern, 2), bg_line_mask(pattern, 3))));
}

BG_INLINE void bg_line_set(uint8_t *line, uint64_t pattern) {
    bg_or256(line, bg_line_mask(pattern, 0), bg_line_mask(pattern, 1));
    bg_or256(line + 32, bg_line_mask(pattern, 2), bg_line_mask(pattern, 3));
}

BG_INLINE bool bg_split_has(const uint8_t *block, uint32_t pattern) {
    return !wasm_v128_any_true(
        bg_missing(block, bg_split_mask(pattern, 0), bg_split_mask(pattern, 1)));
}

BG_INLINE void bg_split_set(uint8_t *block, uint32_t pattern) {
    bg_or256(block, bg_split_mask(pattern, 0), bg_split_mask(pattern, 1));
}
