cmake_minimum_required(VERSION 3.25)
project(user CXX)
add_executable(my_program ../user.cpp)

# [fetch-content]
include(FetchContent)
FetchContent_Declare(tfdsl GIT_REPOSITORY ${tfdsl_url} GIT_TAG ${tfdsl_commit})
FetchContent_MakeAvailable(tfdsl)
target_link_libraries(my_program PRIVATE tfdsl::kernels)
# [/fetch-content]

add_executable(header_only ../user.cpp)
target_link_libraries(header_only PRIVATE tfdsl::tfdsl)
