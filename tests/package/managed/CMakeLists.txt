# A host of a package manager's rangeline: Conan's test package, and the check of the vcpkg port.
cmake_minimum_required(VERSION 3.22)
project(host LANGUAGES CXX)

find_package(rangeline 1.1 CONFIG REQUIRED)
enable_testing()

if(HOST_USES_COMPILED)
  get_target_property(is_prebuilt rangeline::compiled IMPORTED)
  if(NOT is_prebuilt)
    message(FATAL_ERROR "the package has not compiled the engine")
  endif()
  link_libraries(rangeline::compiled)
endif()

function(add_host name target expected)
  add_executable(${name} ../${name}.cpp)
  target_link_libraries(${name} PRIVATE ${target})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "^${expected}\n$")
endfunction()

add_host(mirror_host rangeline::rangeline "latest 123 14.99\nhistory 123 19.99")
if(HOST_USES_LEVELDB)
  add_host(leveldb_host rangeline::leveldb T-Shirt)
endif()
if(HOST_USES_SQLITE)
  add_host(sqlite_host rangeline::sqlite "${rangeline_VERSION}")
endif()
