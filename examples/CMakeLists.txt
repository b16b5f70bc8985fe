foreach(example IN ITEMS linear_regression pinn cartpole)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE tfdsl::tfdsl tfdsl_warnings)
endforeach()

foreach(example IN ITEMS fashion_mnist fashion_cnn click_through optimizers char_gpt resnet18
    finetune gpt2)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE tfdsl::io tfdsl_warnings)
endforeach()

# GPT-2 cuts text by a pattern of Unicode classes.
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
target_link_libraries(gpt2 PRIVATE ${PCRE2_LIBRARY})
