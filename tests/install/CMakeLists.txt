cmake_minimum_required(VERSION 3.25)
project(user CXX)

find_package(tfdsl 0.1 REQUIRED COMPONENTS io)
add_executable(user user.cpp)
target_link_libraries(user PRIVATE tfdsl::tfdsl tfdsl::io)
