find_library(CMOCKA_LIBRARY cmocka REQUIRED)

file(GLOB tests CONFIGURE_DEPENDS library/*_test.c)
foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} bloomgate_static ${CMOCKA_LIBRARY} m pthread)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

add_executable(writer writers/writer.c)
target_link_libraries(writer bloomgate_static)

add_executable(read_list lists/read_list.c)
target_link_libraries(read_list bloomgate_static)
