cmake_minimum_required(VERSION 3.20)

file(STRINGS include/bloomgate.h version REGEX "define BG_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(bloomgate VERSION ${version} DESCRIPTION "Fast, trustworthy Bloom filters" LANGUAGES C)

include(CMakeDependentOption)
include(GNUInstallDirs)

# A project that embeds this one gets the library alone.
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
option(BLOOMGATE_CLI "Build the command line" ${top_level})
option(BLOOMGATE_REDIS "Build the Redis module" ${top_level})
option(BLOOMGATE_PYTHON "Build the Python extension" OFF)
option(BLOOMGATE_EXAMPLES "Build the examples" OFF)
option(BLOOMGATE_TESTS "Build the C tests" OFF)

if(top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)

enable_testing()
add_subdirectory(src)
foreach(part cli redis python examples tests)
  string(TOUPPER ${part} option)
  if(BLOOMGATE_${option} AND EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
if(NOT BLOOMGATE_PYTHON)
  include(cmake/install.cmake OPTIONAL)
endif()
