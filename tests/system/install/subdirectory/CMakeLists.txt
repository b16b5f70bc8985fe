cmake_minimum_required(VERSION 3.25)
project(user CXX)
add_executable(my_program ../user.cpp)

# [add-subdirectory]
add_subdirectory(tfdsl)
target_link_libraries(my_program PRIVATE tfdsl::kernels)
# [/add-subdirectory]

# The order of the two is of no account.
add_executable(with_io ../user.cpp)
target_link_libraries(with_io PRIVATE tfdsl::io tfdsl::kernels)
target_compile_definitions(with_io PRIVATE WITH_IO)

add_executable(with_text_and_audio ../user.cpp)
target_link_libraries(with_text_and_audio PRIVATE tfdsl::text tfdsl::audio tfdsl::kernels)
target_compile_definitions(with_text_and_audio PRIVATE WITH_TEXT WITH_AUDIO)

add_executable(header_only ../user.cpp)
target_link_libraries(header_only PRIVATE tfdsl::tfdsl tfdsl::io)
target_compile_definitions(header_only PRIVATE WITH_IO)
