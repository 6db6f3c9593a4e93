option(BLOOMGATE_BLOCKLIST_KEYS
  "Build the domain, url, sha1 and ntlm key types, which need libmd" ON)

function(bloomgate_require library header packages)
  find_path(BLOOMGATE_${library}_INCLUDE_DIR ${header})
  find_library(BLOOMGATE_${library}_LIBRARY ${library})
  if(NOT BLOOMGATE_${library}_INCLUDE_DIR OR NOT BLOOMGATE_${library}_LIBRARY)
    message(FATAL_ERROR "bloomgate needs lib${library}: install ${packages}, or leave out the "
      "domain, url, sha1 and ntlm key types with -DBLOOMGATE_BLOCKLIST_KEYS=OFF")
  endif()
  target_include_directories(bloomgate_objects SYSTEM PRIVATE ${BLOOMGATE_${library}_INCLUDE_DIR})
endfunction()

if(BLOOMGATE_BLOCKLIST_KEYS)
  bloomgate_require(md md4.h "libmd-dev (Debian) or libmd-devel")
  list(APPEND BLOOMGATE_LIBRARIES md)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
  target_sources(bloomgate_objects PRIVATE ${sources})
  set_source_files_properties(keys/registry.c PROPERTIES COMPILE_DEFINITIONS BG_BLOCKLIST_KEYS)
endif()
