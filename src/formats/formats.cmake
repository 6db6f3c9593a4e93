# DCSO's files may be gzipped.
find_package(ZLIB REQUIRED)
target_include_directories(bloomgate_objects SYSTEM PRIVATE ${ZLIB_INCLUDE_DIRS})
list(APPEND BLOOMGATE_LIBRARIES z)
