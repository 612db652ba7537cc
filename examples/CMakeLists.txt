foreach(example kmeans softmax)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE ferrule)
endforeach()

add_subdirectory(loops)
