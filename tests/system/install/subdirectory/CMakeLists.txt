cmake_minimum_required(VERSION 3.25)
project(user CXX)
add_executable(my_program ../user.cpp)

# [add-subdirectory]
add_subdirectory(tfdsl)
target_link_libraries(my_program PRIVATE tfdsl::tfdsl tfdsl::io)
# [/add-subdirectory]
target_compile_definitions(my_program PRIVATE WITH_IO)
