add_executable(linear_regression linear_regression.cpp)
target_link_libraries(linear_regression PRIVATE tfdsl::tfdsl tfdsl_warnings)

add_executable(fashion_mnist fashion_mnist.cpp)
target_link_libraries(fashion_mnist PRIVATE tfdsl::io tfdsl_warnings)

add_executable(optimizers optimizers.cpp)
target_link_libraries(optimizers PRIVATE tfdsl::tfdsl tfdsl_warnings)
