enable_language(CXX)
find_package(Threads REQUIRED)
find_package(SQLite3 REQUIRED)
find_library(LEVELDB_LIBRARY leveldb REQUIRED)
find_library(MEMCACHED_LIBRARY memcached REQUIRED)

function(add_example source)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE bloomgate_static ${ARGN})
endfunction()

add_example(sqlite_users.c SQLite::SQLite3)
add_example(leveldb_policy.cc ${LEVELDB_LIBRARY})
add_example(memcached_gate.c ${MEMCACHED_LIBRARY} m)
add_example(crawler.c Threads::Threads)

# LevelDB builds without run-time type information by default, and so must its subclasses.
target_compile_options(leveldb_policy PRIVATE -fno-rtti)
set_target_properties(leveldb_policy PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
