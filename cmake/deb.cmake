# Debian packages, for `make deb`. MPI's module has its own, so that the library needs only libc.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Ferrule project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME ferrule)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The library, its headers, and the ferrule tool.")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_RECOMMENDS "gcc | clang, libopenblas0, zlib1g")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SUGGESTS "ocl-icd-libopencl1, libclblast1, ferrule-mpi")
set(triggers "${PROJECT_BINARY_DIR}/package/triggers")
file(WRITE "${triggers}" "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_CONTROL_EXTRA "${triggers}")

set(CPACK_DEBIAN_MPI_DESCRIPTION "Collective operations among the processes that mpirun starts.")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "ferrule (= ${PROJECT_VERSION})")

include(CPack)
