# The target `headers_alone` compiles each header by itself, with warnings as errors. Most of that
# time would go to core/tensor.hpp, so it is precompiled for the headers that include it anyway.
set(common tfdsl/core/tensor.hpp)

function(includes_common header result)
  file(STRINGS ${PROJECT_SOURCE_DIR}/include/${header} lines REGEX "^#include \"tfdsl/")
  list(TRANSFORM lines REPLACE "^#include \"(.*)\".*" "\\1")
  # The layers before core/ cannot include it.
  list(FILTER lines EXCLUDE REGEX "^tfdsl/(types|formula|storage|backend)")
  set(found FALSE)
  if(common IN_LIST lines)
    set(found TRUE)
  endif()
  foreach(included IN LISTS lines)
    if(NOT found)
      includes_common(${included} found)
    endif()
  endforeach()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

add_library(headers_alone OBJECT EXCLUDE_FROM_ALL)
target_link_libraries(headers_alone PRIVATE tfdsl::io tfdsl_warnings)
target_compile_options(headers_alone PRIVATE -Werror -O0)
target_precompile_headers(headers_alone PRIVATE <${common}>)
set_target_properties(headers_alone PROPERTIES DISABLE_PRECOMPILE_HEADERS OFF)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include
  ${PROJECT_SOURCE_DIR}/include/*.hpp)
foreach(header IN LISTS headers)
  set(source ${PROJECT_BINARY_DIR}/headers_alone/${header}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "#include <${header}>\n")
  target_sources(headers_alone PRIVATE ${source})
  includes_common(${header} has_common)
  if(NOT has_common)
    set_source_files_properties(${source} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  endif()
endforeach()
