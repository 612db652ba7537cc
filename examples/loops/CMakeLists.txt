find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(FERRULE_GTK QUIET IMPORTED_TARGET gtk4)
endif()

if(FERRULE_GTK_FOUND)
  add_executable(band band.c collector.c)
  target_link_libraries(band PRIVATE ferrule PkgConfig::FERRULE_GTK Threads::Threads)
endif()
