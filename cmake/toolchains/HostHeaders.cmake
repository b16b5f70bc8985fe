# Gives a build for another system the host's libraries that are only headers, but not the C library
# that lies beside them. fmt is used as headers too.

set(lent ${CMAKE_BINARY_DIR}/host_headers)
file(MAKE_DIRECTORY ${lent})
foreach(folder IN ITEMS boost catch2 dlpack eigen3/Eigen fmt nlohmann protozero)
  cmake_path(GET folder FILENAME name)
  file(CREATE_LINK /usr/include/${folder} ${lent}/${name} SYMBOLIC)
endforeach()

foreach(target IN ITEMS Boost::headers Catch2::Catch2 Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json
    tfdsl::protozero)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${lent})
endforeach()
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
