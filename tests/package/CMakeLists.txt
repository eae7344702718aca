foreach(scenario installed compiled subdirectory fetch_content without_options pkg_config)
  rangeline_add_test(package ${scenario} COMMAND
    env "CMAKE_COMMAND=${CMAKE_COMMAND}" "CMAKE_GENERATOR=${CMAKE_GENERATOR}"
      "VERSION=${PROJECT_VERSION}" "CXX=${CMAKE_CXX_COMPILER}"
    bash "${CMAKE_CURRENT_SOURCE_DIR}/check.sh" ${scenario}
      "-Dabsl_DIR=${absl_DIR}" "-Dfmt_DIR=${fmt_DIR}" "-Dleveldb_DIR=${leveldb_DIR}")
  # It runs what it builds, which /dev/shm may forbid. These take the longest, so they start first.
  set_tests_properties(package/${scenario} PROPERTIES
    ENVIRONMENT "TMPDIR=${CMAKE_CURRENT_BINARY_DIR}" COST 100)
endforeach()

file(READ "${PROJECT_SOURCE_DIR}/vcpkg.json" manifest)
string(JSON manifest_version GET "${manifest}" version)
if(NOT manifest_version STREQUAL PROJECT_VERSION)
  message(SEND_ERROR "vcpkg.json has version ${manifest_version}; make it ${PROJECT_VERSION}")
endif()
