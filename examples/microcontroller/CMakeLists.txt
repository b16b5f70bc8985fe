# The host trains, imports and embeds a model, and Arm's compiler builds the firmware around it. The
# target `microcontroller` runs that under qemu.

add_executable(monitor_train EXCLUDE_FROM_ALL train.cpp)
target_link_libraries(monitor_train PRIVATE tfdsl::kernels tfdsl::io tfdsl_warnings)
add_custom_command(OUTPUT monitor.onnx COMMAND monitor_train monitor.onnx DEPENDS monitor_train)

tfdsl_import_onnx(monitor ${CMAKE_CURRENT_BINARY_DIR}/monitor.onnx OPTIONS --size batch=8)
set_target_properties(monitor PROPERTIES EXCLUDE_FROM_ALL ON)

add_executable(monitor_embed EXCLUDE_FROM_ALL embed.cpp)
target_link_libraries(monitor_embed PRIVATE monitor tfdsl::kernels tfdsl_warnings)
add_custom_command(OUTPUT monitor_weights.h COMMAND monitor_embed monitor_weights.h DEPENDS monitor_embed)

set(flags -std=c++20 -Os -DNDEBUG -mcpu=cortex-m4 -mfloat-abi=hard -Wno-psabi
  -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-use-cxa-atexit -DTFDSL_NO_THREADS
  # With a fixed separator, fmt needs no locales.
  -DFMT_HEADER_ONLY -DFMT_STATIC_THOUSANDS_SEPARATOR=0
  -ffunction-sections -fdata-sections -nostartfiles --specs=nano.specs --specs=nosys.specs
  -Wl,--gc-sections,--print-memory-usage)
set(own ${CMAKE_CURRENT_SOURCE_DIR})
# The host's C library lies beside its other headers, so those come last.
set(host_folders $<TARGET_PROPERTY:tfdsl::tfdsl,INTERFACE_INCLUDE_DIRECTORIES>)
add_custom_command(OUTPUT firmware.elf VERBATIM COMMAND_EXPAND_LISTS
  COMMAND arm-none-eabi-g++ ${flags} -I. -Imonitor.imported "-idirafter$<JOIN:${host_folders},;-idirafter>"
    ${own}/board.cpp ${own}/firmware.cpp -T ${own}/board.ld -MD -MF firmware.d -o firmware.elf
  DEPENDS monitor_weights.h board.cpp board.ld DEPFILE firmware.d)

add_custom_target(microcontroller USES_TERMINAL DEPENDS firmware.elf
  COMMAND qemu-system-arm -M mps2-an386 -display none -semihosting -kernel firmware.elf)
