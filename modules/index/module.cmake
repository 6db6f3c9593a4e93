# It works on POSIX paths.
cmake_dependent_option(BLOOMGATE_INDEX "Build the index of files" ON UNIX OFF)

set(sources ${CMAKE_CURRENT_LIST_DIR}/left_out.c)
if(BLOOMGATE_INDEX)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
  list(FILTER sources EXCLUDE REGEX "/left_out\\.c$")
endif()
target_sources(bloomgate_objects PRIVATE ${sources})
