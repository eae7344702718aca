# Parsing the library is most of a case's time. g++ uses the tests' precompiled header if the flags
# match, and else reads the headers.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  separate_arguments(precompiled NATIVE_COMMAND "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}")
  list(APPEND precompiled -include "${PROJECT_BINARY_DIR}/tests/CMakeFiles/test_support.dir/cmake_pch.hxx")
endif()

file(GLOB cases CONFIGURE_DEPENDS *.cpp)
foreach(case IN LISTS cases)
  cmake_path(GET case STEM name)
  rangeline_add_test(compile_errors ${name} COMMAND
    bash "${CMAKE_CURRENT_SOURCE_DIR}/check.sh" "${case}" "${CMAKE_CXX_COMPILER}" "@${flags_file}"
      ${precompiled}
    NEEDS test_support)
endforeach()
