find_package(doctest CONFIG REQUIRED)

# Registers the test FOLDER/NAME, which runs COMMAND in an empty working folder. It has the label
# FOLDER, and the target tests_FOLDER builds what it NEEDS. With STDOUT, it must print that file.
function(rangeline_add_test folder name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "STDOUT" "COMMAND;NEEDS")
  if(arg_STDOUT)
    list(PREPEND arg_COMMAND --stdout "${arg_STDOUT}")
  endif()
  add_test(NAME ${folder}/${name}
    COMMAND bash "${PROJECT_SOURCE_DIR}/tests/run_in_scratch.sh" ${arg_COMMAND})
  set_tests_properties(${folder}/${name} PROPERTIES LABELS ${folder})
  if(NOT TARGET tests_${folder})
    add_custom_target(tests_${folder})
  endif()
  if(arg_NEEDS)
    add_dependencies(tests_${folder} ${arg_NEEDS})
  endif()
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC doctest::doctest)
target_compile_definitions(test_support PUBLIC
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_USE_STD_HEADERS)

# Lint compiles each test without these, and so finds a missing include.
target_precompile_headers(test_support PRIVATE
  <algorithm> <array> <atomic> <chrono> <filesystem> <fstream> <functional> <map> <memory> <mutex>
  <optional> <random> <ranges> <set> <shared_mutex> <span> <sstream> <string> <thread> <tuple>
  <variant> <vector>
  <absl/container/inlined_vector.h> <absl/functional/function_ref.h> <absl/numeric/int128.h>
  <absl/status/statusor.h> <absl/time/time.h> <doctest/doctest.h> <fmt/format.h>
  <rangeline/rangeline.hpp> <rangeline/store/leveldb_store.hpp>)
# main.cpp has to be the first to include doctest, and CMake precompiles only for a target that has
# a source which uses the result.
set_source_files_properties(support/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
target_sources(test_support PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
# ccache cannot match a precompiled header of clang's that holds a timestamp.
target_compile_options(test_support PUBLIC
  "$<$<CXX_COMPILER_ID:Clang,AppleClang>:SHELL:-Xclang -fno-pch-timestamp>")

# The tests' flags as a response file, for what compiles outside the build: the cases in
# compile_errors and .ci/lint. Naming a compiler's own include folder would break its search order.
set(flags_file "${PROJECT_BINARY_DIR}/test_flags.rsp")
list(JOIN CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES "|" builtin_folders)
string(REPLACE "+" "\\+" builtin_folders "${builtin_folders}")
get_directory_property(warnings COMPILE_OPTIONS)
set(definitions "$<TARGET_PROPERTY:test_support,COMPILE_DEFINITIONS>")
set(folders "$<TARGET_PROPERTY:test_support,INCLUDE_DIRECTORIES>")
set(folders "$<FILTER:${folders},EXCLUDE,^(${builtin_folders})$>")
file(GENERATE OUTPUT "${flags_file}" CONTENT "-std=c++${CMAKE_CXX_STANDARD}
$<JOIN:${warnings},\n>
-D$<JOIN:${definitions},\n-D>
\"-I$<JOIN:${folders},\"\n\"-I>\"
")

# Each folder's *_test.cpp files make the doctest program FOLDER_test. They are compiled as one
# source, because most of a file's time goes to the library code that they all use.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.cpp)
list(FILTER sources EXCLUDE REGEX "^compile_errors/")
foreach(source IN LISTS sources)
  string(REGEX REPLACE "/.*" "" folder "${source}")
  if(folder STREQUAL source OR folder STREQUAL "support")
    message(FATAL_ERROR "tests/${source} would never run; move it to the folder of what it tests")
  endif()
  if(NOT TARGET ${folder}_test)
    add_executable(${folder}_test)
    set_target_properties(${folder}_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_link_libraries(${folder}_test PRIVATE test_support)
    target_precompile_headers(${folder}_test REUSE_FROM test_support)
    rangeline_add_test(${folder} all COMMAND $<TARGET_FILE:${folder}_test> NEEDS ${folder}_test)
    # doctest exits with 0 when it has run nothing.
    set_tests_properties(${folder}/all PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  endif()
  target_sources(${folder}_test PRIVATE "${source}")
endforeach()
target_link_libraries(sql_test PRIVATE rangeline::sqlite)

if(RANGELINE_BUILD_EXAMPLES)
  get_directory_property(examples DIRECTORY ../examples BUILDSYSTEM_TARGETS)
  list(REMOVE_ITEM examples example_pandas)
  foreach(example IN LISTS examples)
    get_target_property(name ${example} OUTPUT_NAME)
    rangeline_add_test(examples ${name} COMMAND $<TARGET_FILE:${example}> NEEDS ${example})
  endforeach()

  if(TARGET example_shell)
    list(APPEND examples example_shell)
  endif()
  file(GLOB scripts CONFIGURE_DEPENDS examples/*.sh)
  foreach(script IN LISTS scripts)
    cmake_path(GET script FILENAME name)
    if(NOT TARGET example_earthquakes AND name MATCHES "^(earthquakes|shell|sql)\\.sh$" OR
        NOT TARGET example_shell AND name STREQUAL "shell.sh")
      continue()
    endif()
    rangeline_add_test(examples ${name}
      COMMAND bash "${script}" "${PROJECT_BINARY_DIR}/examples/bin" NEEDS ${examples})
  endforeach()
endif()

if(TARGET example_kafka_mirror)
  # `./dev test kafka` builds the Java programs, and names them in CLASSPATH.
  foreach(name end_to_end edge_cases broker_cases)
    rangeline_add_test(kafka ${name} NEEDS example_kafka_mirror
      COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/kafka/${name}.sh" "${PROJECT_BINARY_DIR}/examples/bin")
  endforeach()
  add_executable(kafka_oracle kafka/oracle.cpp)
  rangeline_add_test(kafka oracle NEEDS kafka_oracle COMMAND bash -o pipefail -c
    [[java Oracle <"$0" | "$1"]] "${CMAKE_CURRENT_SOURCE_DIR}/kafka/differences.txt" $<TARGET_FILE:kafka_oracle>)
endif()

if(RANGELINE_PYTHON)
  add_library(pyarrow_library MODULE pyarrow/library.cpp)
  target_include_directories(pyarrow_library PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  rangeline_add_test(pyarrow check NEEDS pyarrow_library COMMAND
    "${RANGELINE_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/pyarrow/check.py" $<TARGET_FILE:pyarrow_library>)
  if(TARGET example_earthquakes AND TARGET example_shell)
    rangeline_add_test(pyarrow stores NEEDS pyarrow_library example_pandas example_shell example_earthquakes
      COMMAND "${RANGELINE_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/pyarrow/stores.py"
      $<TARGET_FILE:pyarrow_library> "${PROJECT_BINARY_DIR}/examples")
  endif()
endif()

rangeline_add_test(layout check COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/layout/check.sh")

add_subdirectory(compile_errors)
add_subdirectory(docs)
add_subdirectory(package)
