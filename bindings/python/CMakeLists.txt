# The Python package. A wheel installs it; otherwise it is gathered in the build's python/ folder.

file(GLOB extension_sources CONFIGURE_DEPENDS src/*.c)
add_library(ferrule_python MODULE ${extension_sources})
target_include_directories(ferrule_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_compile_definitions(ferrule_python PRIVATE Py_LIMITED_API=0x030B0000 PY_SSIZE_T_CLEAN)
target_compile_options(ferrule_python PRIVATE -fno-plt)
target_link_libraries(ferrule_python PRIVATE ferrule m)
set(package "${PROJECT_BINARY_DIR}/python/ferrule")
set_target_properties(ferrule_python PROPERTIES
  PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so
  C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY "${package}"
  INSTALL_RPATH "$ORIGIN")

if(SKBUILD)
  # A wheel holds no links, so the library has only the name that the others ask for.
  set_target_properties(ferrule PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
  set_target_properties(ferrule_tool PROPERTIES INSTALL_RPATH "$ORIGIN")
  install(TARGETS ferrule ferrule_python ferrule_tool
          LIBRARY DESTINATION ferrule NAMELINK_SKIP
          RUNTIME DESTINATION ferrule)
  if(TARGET ferrule_mpi)
    install(TARGETS ferrule_mpi LIBRARY DESTINATION ferrule)
  endif()
else()
  file(GLOB python_sources CONFIGURE_DEPENDS ferrule/*.py ferrule/*.pyi ferrule/py.typed)
  file(MAKE_DIRECTORY "${package}")
  foreach(source ${python_sources})
    get_filename_component(name "${source}" NAME)
    file(CREATE_LINK "${source}" "${package}/${name}" SYMBOLIC)
  endforeach()
endif()
