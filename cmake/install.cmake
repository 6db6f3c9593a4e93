# The libraries, the header, and the files that pkg-config, find_package and CPack read.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/bloomgate)
install(TARGETS bloomgate_static EXPORT bloomgate)
if(TARGET bloomgate)
  install(TARGETS bloomgate EXPORT bloomgate)
endif()
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT bloomgate NAMESPACE bloomgate:: FILE bloomgate-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(bloomgate-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/bloomgate-config-version.cmake DESTINATION ${package_dir})

# Paths are relative to the .pc file, so that an installed tree can move.
set(pc_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pc_includedir ${pc_dir} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

list(TRANSFORM BLOOMGATE_LIBRARIES PREPEND -l OUTPUT_VARIABLE pc_libraries)
list(JOIN pc_libraries " " pc_libraries)
configure_file(cmake/bloomgate.pc.in bloomgate.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/bloomgate.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(top_level)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The bloomgate maintainers")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  if(BLOOMGATE_CLI)
    # The command loads it with dlopen, which dpkg-shlibdeps cannot see.
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libarchive13t64 | libarchive13")
  endif()
  include(CPack)
endif()
