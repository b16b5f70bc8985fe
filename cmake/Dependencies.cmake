# The core's libraries: the project's own if it already has them, else the system's, else fetched.
# Of a fetched one, only the headers are used.

include(FetchContent)

if(NOT TARGET Eigen3::Eigen)
  # Eigen's version file takes a minimum to mean that major version alone.
  find_package(Eigen3 QUIET NO_MODULE)
  if(Eigen3_FOUND AND Eigen3_VERSION VERSION_LESS 3.4)
    set(tfdsl_too_old Eigen3::Eigen)
  endif()
endif()
if(NOT TARGET Boost::headers)
  find_package(Boost 1.74 QUIET CONFIG)
endif()
if(NOT TARGET fmt::fmt)
  find_package(fmt 9 QUIET)
endif()
find_package(Threads REQUIRED)

set(tfdsl_libraries Threads::Threads)
set(tfdsl_fetched "")
set(tfdsl_fetched_folders "")

# The folder `headers` is under `base` in the repository.
function(tfdsl_need name target repository tag base headers)
  if(TARGET ${target} AND NOT target IN_LIST tfdsl_too_old)
    set(tfdsl_libraries ${tfdsl_libraries} ${target} PARENT_SCOPE)
    return()
  endif()
  if(NOT TFDSL_FETCH)
    message(FATAL_ERROR "tfdsl needs ${name}, which is missing or too old, and TFDSL_FETCH is off")
  endif()
  message(STATUS "tfdsl: ${name} is missing or too old, so ${tag} is fetched from ${repository}")
  FetchContent_Declare(tfdsl_${name} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON
    SOURCE_SUBDIR not-to-be-built)
  FetchContent_MakeAvailable(tfdsl_${name})
  FetchContent_GetProperties(tfdsl_${name} SOURCE_DIR folder)
  set(tfdsl_fetched ${tfdsl_fetched} ${name} PARENT_SCOPE)
  set(tfdsl_fetched_folders ${tfdsl_fetched_folders} ${folder}/${base} PARENT_SCOPE)
  if(TFDSL_INSTALL)
    install(DIRECTORY ${folder}/${base}/${headers}
      DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tfdsl-dependencies)
  endif()
endfunction()

tfdsl_need(Eigen3 Eigen3::Eigen https://gitlab.com/libeigen/eigen.git 5.0.1 . Eigen)
tfdsl_need(Boost Boost::headers https://github.com/boostorg/hana.git boost-1.91.0 include boost)
tfdsl_need(fmt fmt::fmt https://github.com/fmtlib/fmt.git 12.2.0 include fmt)

function(tfdsl_use_dependencies target scope)
  target_link_libraries(${target} ${scope} ${tfdsl_libraries})
  foreach(folder IN LISTS tfdsl_fetched_folders)
    target_include_directories(${target} SYSTEM ${scope} $<BUILD_INTERFACE:${folder}>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/tfdsl-dependencies>)
  endforeach()
  if(fmt IN_LIST tfdsl_fetched)
    target_compile_definitions(${target} ${scope} FMT_HEADER_ONLY)
  endif()
endfunction()
