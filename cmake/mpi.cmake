# libferrule-mpi, which the library loads from beside itself when mpirun has started the process.

set(mpi_source "${PROJECT_SOURCE_DIR}/src/backend/mpi/module/module.c")
if(FERRULE_MPI AND NOT CMAKE_CROSSCOMPILING)
  find_package(MPI 3 QUIET COMPONENTS C)
endif()
if(FERRULE_MPI AND MPI_C_FOUND)
  add_library(ferrule_mpi MODULE "${mpi_source}")
  set_target_properties(ferrule_mpi PROPERTIES
    OUTPUT_NAME ferrule-mpi
    INSTALL_RPATH_USE_LINK_PATH ON)
  target_include_directories(ferrule_mpi PRIVATE include src)
  target_link_libraries(ferrule_mpi PRIVATE MPI::MPI_C)
endif()
