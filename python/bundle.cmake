# Copies into the wheel each shared library that the extension needs, beyond the C runtime, so that
# the wheel runs where none of them is installed.
file(GET_RUNTIME_DEPENDENCIES MODULES ${extension} RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|[a-z]+san)\\.")
foreach(library ${libraries})
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} file)
  file(INSTALL ${file} DESTINATION ${CMAKE_INSTALL_PREFIX}/bloomgate/libs RENAME ${name})
endforeach()
