# libferrule, shared and static, from one set of objects.

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/*.c")
include("${CMAKE_CURRENT_LIST_DIR}/helper.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/mpi.cmake")
list(REMOVE_ITEM library_sources ${helper_sources} ${mpi_source})
add_library(ferrule_objects OBJECT ${library_sources} "${helper_image}")
target_include_directories(ferrule_objects PRIVATE include src)
target_compile_definitions(ferrule_objects PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64)
set_target_properties(ferrule_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  C_VISIBILITY_PRESET hidden)
# The CPU back end's loops rely on the vectoriser, so even a Debug build is optimised. Recording
# loops over a few axes at a time, which vectorising only slows down.
target_compile_options(ferrule_objects PRIVATE
  -O3 -fno-trapping-math -fno-semantic-interposition -fno-plt)
set(recording_sources ${library_sources})
list(FILTER recording_sources INCLUDE REGEX "/src/(graph|ops|transform)/[^/]*$")
set_source_files_properties(${recording_sources} PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)

add_library(ferrule SHARED $<TARGET_OBJECTS:ferrule_objects>)
add_library(ferrule_static STATIC $<TARGET_OBJECTS:ferrule_objects>)
foreach(library ferrule ferrule_static)
  add_library(ferrule::${library} ALIAS ${library})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME ferrule)
  target_include_directories(${library} INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_link_libraries(${library} PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
endforeach()

if(TARGET ferrule_mpi)
  add_dependencies(ferrule ferrule_mpi)
endif()

set(exports "${CMAKE_CURRENT_LIST_DIR}/exports.map")
set_target_properties(ferrule PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS "${exports}")
# nodelete: the library's threads and fork handlers outlive a dlclose.
target_link_options(ferrule PRIVATE
  "LINKER:--version-script=${exports}" LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
if(NOT is_sanitized)
  # Clang leaves a sanitizer's symbols for the program to supply.
  target_link_options(ferrule PRIVATE LINKER:-z,defs)
endif()

if(FERRULE_COVERAGE)
  target_compile_options(ferrule_objects PRIVATE -fprofile-instr-generate -fcoverage-mapping)
  target_link_options(ferrule PRIVATE -fprofile-instr-generate)
  target_link_options(ferrule_static INTERFACE -fprofile-instr-generate)
endif()
