foreach(example kmeans softmax train_digits)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE ferrule)
endforeach()

add_subdirectory(adopt)
add_subdirectory(loops)
