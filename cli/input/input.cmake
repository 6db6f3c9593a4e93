# The libraries that cli/input needs, for the target bloomgate_cli.

find_package(Threads REQUIRED)
target_link_libraries(bloomgate_cli PRIVATE Threads::Threads)
