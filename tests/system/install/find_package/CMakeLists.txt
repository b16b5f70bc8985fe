cmake_minimum_required(VERSION 3.25)
project(user CXX)
add_executable(my_program ../user.cpp)

# [find-package]
find_package(tfdsl 0.1 REQUIRED)
target_link_libraries(my_program PRIVATE tfdsl::kernels)
# [/find-package]

add_executable(header_only EXCLUDE_FROM_ALL ../user.cpp)
target_link_libraries(header_only PRIVATE tfdsl::tfdsl)

if(WITHOUT_HEADER)
  # [decline-header]
  set_target_properties(my_program PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
  # [/decline-header]
endif()

if(WITH_IO)
  # [find-io]
  find_package(tfdsl REQUIRED COMPONENTS io)
  target_link_libraries(my_program PRIVATE tfdsl::kernels tfdsl::io)
  # [/find-io]
  target_compile_definitions(my_program PRIVATE WITH_IO)
endif()

if(WITH_TEXT)
  # [find-text]
  find_package(tfdsl REQUIRED COMPONENTS text)
  target_link_libraries(my_program PRIVATE tfdsl::kernels tfdsl::text)
  # [/find-text]
  target_compile_definitions(my_program PRIVATE WITH_TEXT)
endif()

if(WITH_AUDIO)
  find_package(tfdsl REQUIRED COMPONENTS audio)
  target_link_libraries(my_program PRIVATE tfdsl::kernels tfdsl::audio)
  target_compile_definitions(my_program PRIVATE WITH_AUDIO)
endif()

if(WITH_CUDA)
  # [find-cuda]
  find_package(tfdsl REQUIRED COMPONENTS cuda)
  target_link_libraries(my_program PRIVATE tfdsl::cuda)
  # [/find-cuda]
  target_compile_definitions(my_program PRIVATE WITH_CUDA)
endif()

if(WITH_MPI)
  # [find-mpi]
  find_package(tfdsl REQUIRED COMPONENTS mpi)
  target_link_libraries(my_program PRIVATE tfdsl::mpi)
  # [/find-mpi]
  target_compile_definitions(my_program PRIVATE WITH_MPI)
endif()
