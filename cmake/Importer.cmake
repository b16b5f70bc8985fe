# The program tfdsl-import, and the function that runs it in a build.

cmake_policy(VERSION 3.25)

# Makes tfdsl::import from the sources in `folder`. It is built when something needs it.
function(tfdsl_add_importer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(REMOVE_ITEM sources ${folder}/main.cpp)
  add_library(tfdsl_importer STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(tfdsl_importer PUBLIC ${folder})
  target_link_libraries(tfdsl_importer PUBLIC tfdsl::io)
  # It relies on exceptions and on infinities, and spends its time on copying weights.
  target_compile_options(tfdsl_importer PUBLIC -fexceptions -frtti -fno-fast-math)
  set_property(SOURCE ${folder}/onnx/constant.cpp ${folder}/output.cpp APPEND PROPERTY COMPILE_OPTIONS -O2)
  add_executable(tfdsl_import EXCLUDE_FROM_ALL ${folder}/main.cpp)
  add_executable(tfdsl::import ALIAS tfdsl_import)
  target_link_libraries(tfdsl_import PRIVATE tfdsl_importer)
  set_target_properties(tfdsl_import PROPERTIES OUTPUT_NAME tfdsl-import)
  set_target_properties(tfdsl_importer tfdsl_import PROPERTIES UNITY_BUILD OFF)
  if(NOT tfdsl_IS_TOP_LEVEL)
    set_target_properties(tfdsl_importer tfdsl_import PROPERTIES EXPORT_COMPILE_COMMANDS OFF CXX_CLANG_TIDY "")
  endif()
endfunction()

# tfdsl_import_onnx(NAME MODEL [OPTIONS ARGUMENT...]) makes the library NAME. What links it can
# include "NAME.hpp", and has the path of the weights as the macro <NAME>_WEIGHTS, in capitals.
function(tfdsl_import_onnx name model)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" OPTIONS)
  if(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "tfdsl_import_onnx: OPTIONS must come before: ${given_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT TARGET tfdsl::io)
    message(FATAL_ERROR "tfdsl_import_onnx needs tfdsl::io, whose libraries were not all found")
  endif()
  set(program tfdsl::import)
  if(TFDSL_IMPORT_PROGRAM)
    set(program ${TFDSL_IMPORT_PROGRAM})
  endif()
  cmake_path(ABSOLUTE_PATH model NORMALIZE)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.imported)
  add_custom_command(OUTPUT ${folder}/${name}.hpp ${folder}/${name}.safetensors VERBATIM
    COMMAND ${program} ${model} --name ${name} --output ${folder} --depfile ${folder}/${name}.d ${given_OPTIONS}
    DEPENDS ${program} ${model} DEPFILE ${folder}/${name}.d COMMENT "Importing ${model}")
  add_library(${name} INTERFACE ${folder}/${name}.hpp)
  target_include_directories(${name} INTERFACE ${folder})
  target_link_libraries(${name} INTERFACE tfdsl::io)
  string(TOUPPER ${name}_WEIGHTS macro)
  target_compile_definitions(${name} INTERFACE "${macro}=R\"path(${folder}/${name}.safetensors)path\"")
endfunction()
