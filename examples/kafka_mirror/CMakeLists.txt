find_package(nlohmann_json CONFIG QUIET)
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  # A compiled cpp-httplib works only with the definitions that it was built with.
  pkg_check_modules(network QUIET IMPORTED_TARGET rdkafka++ rdkafka cpp-httplib)
endif()
if(NOT (network_FOUND AND nlohmann_json_FOUND))
  message(STATUS "Skipping the Kafka service: it needs pkg-config, librdkafka, cpp-httplib and "
    "nlohmann-json (on Debian: pkgconf librdkafka-dev libcpp-httplib-dev nlohmann-json3-dev)")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(example_kafka_mirror ${sources})
target_link_libraries(example_kafka_mirror PRIVATE PkgConfig::network nlohmann_json::nlohmann_json)
# Most of a file's compile time goes to the headers that they all include.
set_target_properties(example_kafka_mirror PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  OUTPUT_NAME kafka_mirror RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples/bin")
