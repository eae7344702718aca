find_package(CLI11 CONFIG REQUIRED)

add_executable(example_shell main.cpp)
set_target_properties(example_shell PROPERTIES OUTPUT_NAME shell
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples/bin")
target_link_libraries(example_shell PRIVATE rangeline::sqlite CLI11::CLI11)

if(RANGELINE_INSTALL)
  install(PROGRAMS $<TARGET_FILE:example_shell> TYPE BIN RENAME rangeline)
endif()
