# Parquet needs no library, and a program that does not call it does not link it.
file(GLOB parquet CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/parquet/*.c)
target_sources(bloomgate_objects PRIVATE ${parquet})

option(BLOOMGATE_FOREIGN_FORMATS "Build the formats of other systems' filters, which need zlib" ON)

if(BLOOMGATE_FOREIGN_FORMATS)
  find_package(ZLIB) # DCSO's files may be gzipped
  if(NOT ZLIB_FOUND)
    message(FATAL_ERROR "bloomgate needs zlib: install zlib1g-dev (Debian) or zlib-devel, or leave "
      "out other systems' formats with -DBLOOMGATE_FOREIGN_FORMATS=OFF")
  endif()
  target_include_directories(bloomgate_objects SYSTEM PRIVATE ${ZLIB_INCLUDE_DIRS})
  list(APPEND BLOOMGATE_LIBRARIES z)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
  target_sources(bloomgate_objects PRIVATE ${sources})
  set_source_files_properties(formats/registry.c PROPERTIES COMPILE_DEFINITIONS BG_FOREIGN_FORMATS)
endif()
