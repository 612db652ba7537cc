cmake_minimum_required(VERSION 3.18)

# The public header is the one place that states the version.
set(version_header "${CMAKE_CURRENT_SOURCE_DIR}/include/ferrule/types.h")
file(STRINGS "${version_header}" version REGEX "^#define FR_VERSION_")
list(TRANSFORM version REPLACE "^.* " "")
list(JOIN version "." version)
project(ferrule VERSION ${version} LANGUAGES C
        DESCRIPTION "Lazy, fused arrays on CUDA, OpenCL and the CPU")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${version_header}")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
if(is_top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

option(FERRULE_WERROR "Treat compiler warnings as errors" OFF)
option(FERRULE_BUILD_TESTS "Build the tests and benchmarks" ${is_top_level})
option(FERRULE_MPI "Build the module for collective operations, if MPI is found" ON)
option(FERRULE_COVERAGE "Count the library's lines as they run, with Clang" OFF)
set(FERRULE_SANITIZE "" CACHE STRING "What -fsanitize= takes, such as address,undefined")

include(GNUInstallDirs)
include(cmake/flags.cmake)
include(cmake/library.cmake)

add_executable(ferrule_tool cli/main.c cli/check.c cli/inspect.c cli/report.c)
set_target_properties(ferrule_tool PROPERTIES OUTPUT_NAME ferrule)
target_link_libraries(ferrule_tool PRIVATE ferrule)

find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(SKBUILD AND NOT Python_FOUND)
  message(FATAL_ERROR "Python's headers were not found (Debian: python3-dev)")
elseif(is_top_level AND Python_FOUND)
  add_subdirectory(bindings/python)
endif()
if(SKBUILD)
  return()
endif()

include(cmake/install.cmake)
if(is_top_level)
  include(cmake/deb.cmake)
endif()
# The names of their targets could be those of an enclosing project's.
if(is_top_level OR FERRULE_BUILD_TESTS)
  add_subdirectory(examples)
endif()

if(FERRULE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
