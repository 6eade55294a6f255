# The C library, for pkg-config and find_package. Both find it wherever the prefix is moved.
include(CMakePackageConfigHelpers)

set_target_properties(risq PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
install(TARGETS risq EXPORT risq INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/risq TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# The library looks for these beside itself.
if(TARGET risq_cuda)
  install(TARGETS risq_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(FILES ${openblas_files} TYPE LIB)
install(FILES ${openblas_licence} DESTINATION ${CMAKE_INSTALL_DOCDIR}/openblas)

file(RELATIVE_PATH include_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/risq.pc.in risq.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/risq.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/risq)
write_basic_package_version_file(risq-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT risq NAMESPACE risq:: FILE risq-config.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/risq-config-version.cmake DESTINATION ${package_folder})
