file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(bloomgate_cli ${sources})
set_target_properties(bloomgate_cli PROPERTIES OUTPUT_NAME bloomgate)
target_include_directories(bloomgate_cli PRIVATE .)
target_link_libraries(bloomgate_cli PRIVATE bloomgate_static m pthread)

include(input/input.cmake)

install(TARGETS bloomgate_cli)

# The command writes its own completion and manual page, so neither can fall behind its options.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

function(install_output file installed_path)
  add_custom_command(OUTPUT ${file} COMMAND ${ARGN} > ${file} DEPENDS bloomgate_cli VERBATIM)
  add_custom_target(generate_${file} ALL DEPENDS ${file})
  cmake_path(GET installed_path PARENT_PATH folder)
  cmake_path(GET installed_path FILENAME name)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file} DESTINATION ${folder} RENAME ${name})
endfunction()

set(data ${CMAKE_INSTALL_DATADIR})
install_output(bloomgate.bash ${data}/bash-completion/completions/bloomgate bloomgate_cli completion bash)
install_output(bloomgate.zsh ${data}/zsh/site-functions/_bloomgate bloomgate_cli completion zsh)
install_output(bloomgate.fish ${data}/fish/vendor_completions.d/bloomgate.fish bloomgate_cli completion fish)

find_program(SCDOC scdoc)
if(SCDOC)
  install_output(bloomgate.1 ${CMAKE_INSTALL_MANDIR}/man1/bloomgate.1 bloomgate_cli --manual | ${SCDOC})
else()
  message(WARNING "scdoc is missing, so the manual page will not be built")
endif()
