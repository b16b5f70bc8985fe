# What tfdsl::io stands on, both where tfdsl is built and where an installed one is used. It sets
# tfdsl_io_missing to those that were not found.

find_package(ZLIB QUIET)
find_package(PNG QUIET)
find_package(JPEG QUIET)
if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json 3.11 QUIET)
endif()

# Where a prefix such as conda's holds GNU libiconv, its header hides the C library's, so it has to be
# linked. FindIconv alone would settle for the C library.
find_library(TFDSL_iconv_LIBRARY iconv)
if(TFDSL_iconv_LIBRARY AND NOT DEFINED Iconv_IS_BUILT_IN)
  set(Iconv_IS_BUILT_IN FALSE)
endif()
find_package(Iconv QUIET)

# protozero installs only headers.
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp)
if(PROTOZERO_INCLUDE_DIR AND NOT TARGET tfdsl::protozero)
  add_library(tfdsl::protozero INTERFACE IMPORTED)
  target_include_directories(tfdsl::protozero INTERFACE ${PROTOZERO_INCLUDE_DIR})
endif()

set(tfdsl_io_libraries ZLIB::ZLIB PNG::PNG JPEG::JPEG Iconv::Iconv nlohmann_json::nlohmann_json
  tfdsl::protozero)
set(tfdsl_io_missing "")
foreach(tfdsl_library IN LISTS tfdsl_io_libraries)
  if(NOT TARGET ${tfdsl_library})
    string(REGEX REPLACE ".*::" "" tfdsl_library ${tfdsl_library})
    list(APPEND tfdsl_io_missing ${tfdsl_library})
  endif()
endforeach()
