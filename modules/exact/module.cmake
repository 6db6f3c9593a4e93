# Left out by default only where nothing needs it, so that the library alone needs no libsodium.
if(BLOOMGATE_CLI OR BLOOMGATE_PYTHON)
  set(is_needed ON)
else()
  set(is_needed OFF)
endif()
option(BLOOMGATE_EXACT_SET "Build <bloomgate/exact.h>, which needs libsodium" ${is_needed})

if(BLOOMGATE_EXACT_SET)
  find_path(BLOOMGATE_sodium_INCLUDE_DIR sodium.h)
  find_library(BLOOMGATE_sodium_LIBRARY sodium)
  if(NOT BLOOMGATE_sodium_INCLUDE_DIR OR NOT BLOOMGATE_sodium_LIBRARY)
    message(FATAL_ERROR "bloomgate needs libsodium: install libsodium-dev (Debian) or "
      "libsodium-devel, or leave out the exact set and the command line with "
      "-DBLOOMGATE_EXACT_SET=OFF -DBLOOMGATE_CLI=OFF")
  endif()
  target_include_directories(bloomgate_objects SYSTEM PRIVATE ${BLOOMGATE_sodium_INCLUDE_DIR})
  list(APPEND BLOOMGATE_LIBRARIES sodium)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
  target_sources(bloomgate_objects PRIVATE ${sources})
elseif(is_needed)
  message(FATAL_ERROR "The command line and the Python extension need -DBLOOMGATE_EXACT_SET=ON")
endif()
