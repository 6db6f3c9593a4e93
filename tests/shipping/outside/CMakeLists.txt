# A user's project. It fetches bloomgate if given a URL, and otherwise finds an installed copy.
cmake_minimum_required(VERSION 3.20)
project(outside C)

if(URL)
  include(FetchContent)
  FetchContent_Declare(bloomgate GIT_REPOSITORY ${URL} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(bloomgate)
else()
  find_package(bloomgate REQUIRED)
endif()

add_executable(shared main.c)
target_link_libraries(shared PRIVATE bloomgate::bloomgate)
add_executable(static main.c)
target_link_libraries(static PRIVATE bloomgate::bloomgate_static)
