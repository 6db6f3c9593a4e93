# WebAssembly with SIMD128. Debian: clang, lld, llvm, wasi-libc and libclang-rt-dev-wasm32, and
# nodejs to run the tests.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR wasm32)
set(WASI TRUE)
set(CMAKE_C_COMPILER clang)
set(CMAKE_C_COMPILER_TARGET wasm32-wasi)
set(CMAKE_C_FLAGS_INIT "-msimd128 -msign-ext -mnontrapping-fptoint")
# The default stack is 64 KiB. Placed first, one that overflows traps rather than overwrite data.
# -O0 keeps Clang from running wasm-opt, which is slow, wherever it finds one.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-O0 -Wl,-z,stack-size=1048576,--stack-first")
set(CMAKE_CROSSCOMPILING_EMULATOR
  node --experimental-wasi-unstable-preview1 ${CMAKE_CURRENT_LIST_DIR}/../../tools/run_wasi.mjs)
