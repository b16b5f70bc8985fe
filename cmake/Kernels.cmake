# The library tfdsl::kernels, both where tfdsl is built and where an installed one lacks it.

cmake_policy(VERSION 3.25)

# tfdsl_add_objects(NAME SOURCES USED FLAG...) compiles them as the library needs, whatever the build
# type, with the headers of the target USED but not its options.
function(tfdsl_add_objects name sources used)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${sources})
  target_compile_features(${name} PRIVATE cxx_std_20)
  target_include_directories(${name} SYSTEM PRIVATE $<TARGET_PROPERTY:${used},INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(${name} PRIVATE
    $<FILTER:$<TARGET_PROPERTY:${used},INTERFACE_COMPILE_DEFINITIONS>,EXCLUDE,^TFDSL_PRECOMPILED>)
  target_compile_options(${name} PRIVATE -O2 -g0 -DNDEBUG -fno-lto -fno-fast-math
    -UTFDSL_PRECOMPILED_KERNELS ${ARGN})
  # There, g++ counts on the registers that its own copy of an inline function leaves alone, although the
  # linker may take another copy.
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_compile_options(${name} PRIVATE -fno-ipa-ra)
  endif()
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
  # Tools that read the commands need each source once, and a user's need none of these.
  if(NOT tfdsl_IS_TOP_LEVEL OR name MATCHES "_avx")
    set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF CXX_CLANG_TIDY "")
  endif()
endfunction()

# Adds one part of the kernels, for one instruction set.
function(tfdsl_add_kernel_part part set)
  set(name tfdsl_kernels_${part}_${set})
  tfdsl_add_objects(${name} ${folder}/kernels/${part}.cpp tfdsl::tfdsl ${flags_${set}} -DTFDSL_SET=${set}
    -DTFDSL_WIDE_SETS=${is_wide})
  # The rarer dtypes have many kernels, which -O2 would take a third longer to compile.
  if(part MATCHES "rare|complex")
    target_compile_options(${name} PRIVATE -O1)
  endif()
  if(NOT set STREQUAL plain OR (is_wide AND part MATCHES "solvers|factorings"))
    set(object ${CMAKE_CURRENT_BINARY_DIR}/tfdsl_kernels.dir/$<CONFIG>/${part}_${set}.o)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Localize.cmake)
    if(MINGW)
      set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Rename.cmake)
    endif()
    add_custom_command(OUTPUT ${object} VERBATIM DEPENDS ${name} $<TARGET_OBJECTS:${name}> ${script}
      COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY} -DFROM=$<TARGET_OBJECTS:${name}>
        -DOBJDUMP=${CMAKE_OBJDUMP} -DTO=${object} -DSET=${set} -P ${script})
    # Outside a group, two unique symbols of one name would clash, where weak ones do not.
    target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
  else()
    set(object $<TARGET_OBJECTS:${name}>)
  endif()
  target_sources(tfdsl_kernels PRIVATE ${object})
endfunction()

# Makes the target from the sources in `folder`. It is built when something links it.
function(tfdsl_add_kernels folder)
  add_library(tfdsl_kernels STATIC EXCLUDE_FROM_ALL)
  add_library(tfdsl::kernels ALIAS tfdsl_kernels)
  set_target_properties(tfdsl_kernels PROPERTIES EXPORT_NAME kernels LINKER_LANGUAGE CXX)
  target_link_libraries(tfdsl_kernels INTERFACE tfdsl::tfdsl)
  target_compile_definitions(tfdsl_kernels INTERFACE TFDSL_PRECOMPILED_KERNELS)

  set(sets plain)
  set(is_wide 0)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$" AND
      (CMAKE_EXECUTABLE_FORMAT STREQUAL ELF OR (MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)))
    if(CMAKE_NM AND CMAKE_OBJCOPY)
      list(APPEND sets avx2 avx512)
      set(is_wide 1)
      # These overrule the project's own flags, so that TFDSL_SIMD means the same in every build.
      set(flags_plain -march=x86-64 -mno-sse3)
      set(flags_avx2 -march=x86-64-v3 -mno-avx512f)
      set(flags_avx512 -march=x86-64-v4)
      if(MINGW)
        # g++ does not align the stack there for wide registers (its bug 54412).
        list(APPEND flags_avx2 -Wa,-muse-unaligned-vector-move)
        list(APPEND flags_avx512 -Wa,-muse-unaligned-vector-move)
      endif()
    else()
      message(WARNING "tfdsl::kernels has only one instruction set, since nm or objcopy was not found")
    endif()
  endif()

  foreach(set IN LISTS sets)
    tfdsl_add_kernel_part(loops ${set})
    tfdsl_add_kernel_part(floats ${set})
    tfdsl_add_kernel_part(narrow ${set})
    if(NOT set STREQUAL avx512)
      tfdsl_add_kernel_part(solvers ${set})
    endif()
  endforeach()
  foreach(part IN ITEMS common rare rare_products complex_solvers factorings choice float16)
    tfdsl_add_kernel_part(${part} plain)
  endforeach()

  tfdsl_add_objects(tfdsl_kernels_callers "${folder}/ops.cpp;${folder}/kernels/steps.cpp" tfdsl::tfdsl
    ${flags_plain} -DTFDSL_PRECOMPILED_KERNELS)
  target_sources(tfdsl_kernels PRIVATE $<TARGET_OBJECTS:tfdsl_kernels_callers>)

  # A program that does not link tfdsl::io takes none of these, and so needs none of its libraries.
  # One that does must name this library before those, which the linker would else drop as unused.
  file(GLOB formats ${folder}/formats/*.cpp)
  if(TARGET tfdsl::io)
    tfdsl_add_objects(tfdsl_kernels_formats "${formats}" tfdsl::io ${flags_plain} -DTFDSL_PRECOMPILED_KERNELS
      -DTFDSL_PRECOMPILED_FORMATS -fexceptions -frtti)
    target_sources(tfdsl_kernels PRIVATE $<TARGET_OBJECTS:tfdsl_kernels_formats>)
    target_compile_definitions(tfdsl_kernels INTERFACE TFDSL_PRECOMPILED_FORMATS)
    set_property(TARGET tfdsl_kernels PROPERTY INTERFACE_LINK_LIBRARIES_DIRECT tfdsl_kernels)
  endif()
  foreach(part IN ITEMS text audio)
    if(TARGET tfdsl::${part})
      tfdsl_add_objects(tfdsl_kernels_${part} ${folder}/${part}.cpp tfdsl::${part} ${flags_plain}
        -DTFDSL_PRECOMPILED_KERNELS -fexceptions -frtti)
      target_sources(tfdsl_kernels PRIVATE $<TARGET_OBJECTS:tfdsl_kernels_${part}>)
      string(TOUPPER TFDSL_PRECOMPILED_${part} macro)
      target_compile_definitions(tfdsl_kernels INTERFACE ${macro})
    endif()
  endforeach()
endfunction()

# Applies the option TFDSL_PRECOMPILED_HEADER, and the value of TFDSL_PRECOMPILED_KERNELS, to the two
# targets. An installed tfdsl does so in its user's project.
function(tfdsl_apply_kernel_options core kernels core_uses_kernels)
  if(TFDSL_PRECOMPILED_HEADER OR NOT DEFINED TFDSL_PRECOMPILED_HEADER)
    set_property(TARGET ${kernels} PROPERTY INTERFACE_PRECOMPILE_HEADERS
      "$<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CXX>:<tfdsl/tfdsl.hpp$<ANGLE-R>>>")
  endif()
  if(core_uses_kernels)
    target_link_libraries(${core} INTERFACE $<BUILD_INTERFACE:$<LINK_ONLY:${kernels}>>)
    target_compile_definitions(${core} INTERFACE $<BUILD_INTERFACE:TFDSL_PRECOMPILED_KERNELS>)
  endif()
endfunction()
