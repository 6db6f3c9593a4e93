find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
Python_add_library(_core MODULE WITH_SOABI ${sources})
target_compile_definitions(_core PRIVATE PY_SSIZE_T_CLEAN)
target_include_directories(_core PRIVATE src)
target_link_libraries(_core PRIVATE bloomgate_static)
install(TARGETS _core LIBRARY DESTINATION bloomgate)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # The library's names stay inside the extension. An RPATH, unlike a RUNPATH, also serves the
  # libraries that our libraries need.
  target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL LINKER:--disable-new-dtags)
  set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN/libs)
  install(CODE "set(extension \"$<TARGET_FILE:_core>\")")
  install(SCRIPT bundle.cmake)
endif()
