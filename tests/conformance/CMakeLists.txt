find_package(nlohmann_json 3 REQUIRED)
include(../Unity.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(conformance ${sources})
target_link_libraries(conformance PRIVATE tfdsl::tfdsl nlohmann_json::nlohmann_json tfdsl_warnings)
add_test(NAME conformance COMMAND conformance ${CMAKE_CURRENT_SOURCE_DIR}/cases)
