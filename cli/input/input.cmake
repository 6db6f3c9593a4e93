# The libraries that cli/input needs, for the target bloomgate_cli.

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(LibArchive REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)
find_library(BROTLI_LIBRARY brotlidec REQUIRED)
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
find_library(YAJL_LIBRARY yajl REQUIRED)

# libarchive is not linked: libarchive.c loads it by this name when an input needs it.
if(APPLE)
  set(libarchive_name ${LibArchive_LIBRARY})
else()
  set(libarchive_name libarchive.so.13)
endif()

target_compile_definitions(bloomgate_cli PRIVATE LIBARCHIVE_NAME="${libarchive_name}")
target_include_directories(bloomgate_cli SYSTEM PRIVATE ${LibArchive_INCLUDE_DIRS})
target_link_libraries(bloomgate_cli PRIVATE
  Threads::Threads ZLIB::ZLIB ${LZ4_LIBRARY} ${BROTLI_LIBRARY} ${CSV_LIBRARY} ${PCRE2_LIBRARY}
  ${YAJL_LIBRARY} ${CMAKE_DL_LIBS})
