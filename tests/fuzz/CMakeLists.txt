# A project of its own, since everything in it is built with clang, sanitizers and coverage.
cmake_minimum_required(VERSION 3.20)
project(bloomgate_fuzzers LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(sanitizers address,undefined)
add_compile_options(-O1 -g -fsanitize=fuzzer-no-link,${sanitizers} -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,${sanitizers})

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
set(BLOOMGATE_CLI ON)
add_subdirectory(${root} bloomgate EXCLUDE_FROM_ALL)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
include_directories(${root})
include_directories(SYSTEM ${XXHASH_INCLUDE_DIR})
add_library(shared OBJECT fuzz.c exercise.c samples.c repair.c)
target_link_libraries(shared PUBLIC bloomgate_static m)

function(add_fuzzer name)
  add_executable(${name}_fuzzer ${name}_fuzzer.c ${ARGN})
  target_link_libraries(${name}_fuzzer PRIVATE shared)
endfunction()

add_fuzzer(file)
add_fuzzer(foreign)
add_fuzzer(keys)
add_fuzzer(index)
target_include_directories(index_fuzzer PRIVATE ${root}/src)

file(GLOB_RECURSE module CONFIGURE_DEPENDS ${root}/redis/*.c)
list(FILTER module EXCLUDE REGEX "/api\\.c$")
add_fuzzer(redis server.c ${module})
target_include_directories(redis_fuzzer PRIVATE ${root}/redis)

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
file(GLOB_RECURSE reader CONFIGURE_DEPENDS ${root}/cli/input/*.c)
add_fuzzer(input ${reader})
foreach(property COMPILE_DEFINITIONS INCLUDE_DIRECTORIES LINK_LIBRARIES)
  get_target_property(values bloomgate_cli ${property})
  set_property(TARGET input_fuzzer APPEND PROPERTY ${property} ${values})
endforeach()
