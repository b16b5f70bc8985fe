add_executable(linear_regression linear_regression.cpp)
target_link_libraries(linear_regression PRIVATE tfdsl::tfdsl tfdsl_warnings)

foreach(example IN ITEMS fashion_mnist click_through optimizers)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE tfdsl::io tfdsl_warnings)
endforeach()
