# DCSO's files may be gzipped.
find_package(ZLIB REQUIRED)
target_include_directories(bloomgate_objects SYSTEM PRIVATE ${ZLIB_INCLUDE_DIRS})
list(APPEND BLOOMGATE_LIBRARIES z)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
target_sources(bloomgate_objects PRIVATE ${sources})
