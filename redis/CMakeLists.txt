if(NOT BLOOMGATE_FOREIGN_FORMATS)
  message(FATAL_ERROR "The Redis module reads RedisBloom's data: turn BLOOMGATE_FOREIGN_FORMATS on, or BLOOMGATE_REDIS off")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(bloomgate_redis MODULE ${sources})
set_target_properties(bloomgate_redis PROPERTIES PREFIX "" OUTPUT_NAME bloomgate-redis SUFFIX .so)
target_include_directories(bloomgate_redis PRIVATE .)
target_include_directories(bloomgate_redis SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
# Replicas on every CPU must round a t-digest's sums alike.
target_compile_options(bloomgate_redis PRIVATE -ffp-contract=off)
target_link_libraries(bloomgate_redis PRIVATE bloomgate_static m)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # The server sees the entry point alone.
  target_link_options(bloomgate_redis PRIVATE LINKER:--exclude-libs,ALL)
endif()

# The path goes into users' redis.conf, so it is the same on every distribution. The server refuses
# a module that is not executable, which is how install(TARGETS) leaves a library on Debian.
install(PROGRAMS $<TARGET_FILE:bloomgate_redis> DESTINATION lib/bloomgate)
