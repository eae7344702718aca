cmake_minimum_required(VERSION 3.22)

set(version_header "${CMAKE_CURRENT_SOURCE_DIR}/include/rangeline/base/version.hpp")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${version_header}")
file(STRINGS "${version_header}" version REGEX "^#define RANGELINE_VERSION_[A-Z]+ [0-9]+$")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)

project(rangeline
  VERSION ${version}
  DESCRIPTION "Point, range and history queries over a stream of keyed records"
  LANGUAGES CXX)

option(RANGELINE_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})
option(RANGELINE_INSTALL_COMPILED "Install rangeline::compiled built, for a package manager" OFF)
option(RANGELINE_BUILD_TESTS "Build the tests (needs doctest, LevelDB and SQLite)" OFF)
option(RANGELINE_BUILD_EXAMPLES "Build the examples (needs LevelDB and SQLite)" OFF)
option(RANGELINE_BUILD_SHELL "Build the shell, to install as rangeline (needs LevelDB, SQLite and CLI11)" OFF)
option(RANGELINE_BUILD_KAFKA "With the examples, build the Kafka service (see docs/kafka.md)" OFF)
set(RANGELINE_PYTHON "" CACHE FILEPATH "A Python with pyarrow, pandas, polars and duckdb, for tests/pyarrow")
option(RANGELINE_BUILD_BENCHMARKS "Build the benchmarks (needs Google Benchmark, LevelDB and SQLite)" OFF)
option(RANGELINE_WARNINGS_AS_ERRORS "Fail on a warning in a test, example or benchmark" ON)

include(GNUInstallDirs)

# A host that builds a dependency from source has defined its targets already.
find_package(Threads REQUIRED)
if(NOT TARGET absl::status)
  find_package(absl CONFIG REQUIRED)
endif()
if(NOT TARGET fmt::fmt AND NOT TARGET fmt::fmt-header-only)
  find_package(fmt CONFIG REQUIRED)
endif()

# A header-only fmt, such as Conan can give, has no fmt::fmt. The installed package chooses again.
set(fmt_target "$<IF:$<TARGET_EXISTS:fmt::fmt>,fmt::fmt,fmt::fmt-header-only>")

set(absl_parts flat_hash_map flat_hash_set function_ref hash inlined_vector int128 status statusor
  strings time)
list(TRANSFORM absl_parts PREPEND absl:: OUTPUT_VARIABLE absl_targets)

add_library(rangeline INTERFACE)
add_library(rangeline::rangeline ALIAS rangeline)
target_compile_features(rangeline INTERFACE cxx_std_20)
target_include_directories(rangeline INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(rangeline INTERFACE ${absl_targets} "${fmt_target}" Threads::Threads)

# Sets _rangeline_PART to what the optional target rangeline::PART links. Without its library that
# is a target that cannot exist and whose name is the remedy. CMake prints that name to a host that
# links rangeline::PART, and to no other. The installed package runs the same lines, so that one
# installation serves every host.
set(find_optional_parts [[
if(NOT TARGET leveldb AND NOT TARGET leveldb::leveldb)
  find_package(leveldb CONFIG QUIET)
endif()
if(TARGET leveldb::leveldb)
  set(_rangeline_leveldb leveldb::leveldb)
elseif(TARGET leveldb)
  set(_rangeline_leveldb leveldb)
else()
  string(CONCAT _rangeline_leveldb
    "rangeline::leveldb needs LevelDB - install it (Debian and Ubuntu have libleveldb-dev and "
    "libsnappy-dev) or add its prefix to CMAKE_PREFIX_PATH")
endif()

if(NOT TARGET SQLite3::SQLite3 AND NOT TARGET SQLite::SQLite3)
  find_package(SQLite3 3.38 QUIET)
endif()
if(TARGET SQLite3::SQLite3)
  set(_rangeline_sqlite SQLite3::SQLite3)
elseif(TARGET SQLite::SQLite3)
  set(_rangeline_sqlite SQLite::SQLite3)
else()
  string(CONCAT _rangeline_sqlite
    "rangeline::sqlite needs SQLite 3.38 or newer - install it (Debian and Ubuntu have "
    "libsqlite3-dev) or add its prefix to CMAKE_PREFIX_PATH")
endif()
]])
cmake_language(EVAL CODE "${find_optional_parts}")

# Defines rangeline::compiled: a static library with an object for each part, so that a host links
# only those that it uses. It is built in the host's own build, and so with its flags. The installed
# package runs the same lines, unless it has the library built.
set(add_compiled_target [[
if(NOT TARGET rangeline::compiled AND CMAKE_CXX_COMPILER_LOADED)
  set(_rangeline_sources core gateway executor arrow)
  list(TRANSFORM _rangeline_sources REPLACE ".+" "${_rangeline_folder}/compiled_\\0.cpp")
  add_library(rangeline_compiled STATIC EXCLUDE_FROM_ALL ${_rangeline_sources})
  add_library(rangeline::compiled ALIAS rangeline_compiled)
  target_compile_definitions(rangeline_compiled PUBLIC RANGELINE_SEPARATE_COMPILATION)
  target_link_libraries(rangeline_compiled PUBLIC rangeline::rangeline)
  set_target_properties(rangeline_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON
    VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)

  # A shared LevelDB or SQLite is left to rangeline::leveldb and rangeline::sqlite, so that no other
  # host comes to need it at run time.
  foreach(_rangeline_part leveldb sqlite)
    set(_rangeline_library "${_rangeline_${_rangeline_part}}")
    if(NOT TARGET "${_rangeline_library}")
      continue()
    endif()
    string(TOUPPER RANGELINE_DETAIL_COMPILED_${_rangeline_part} _rangeline_definition)
    target_sources(rangeline_compiled PRIVATE "${_rangeline_folder}/compiled_${_rangeline_part}.cpp")
    target_compile_definitions(rangeline_compiled PUBLIC ${_rangeline_definition})
    get_target_property(_rangeline_type ${_rangeline_library} TYPE)
    get_target_property(_rangeline_file ${_rangeline_library} IMPORTED_LOCATION)
    if(_rangeline_type STREQUAL "SHARED_LIBRARY" OR _rangeline_file MATCHES "\\.(so|dylib|tbd)$")
      target_include_directories(rangeline_compiled SYSTEM PRIVATE
        "$<TARGET_PROPERTY:${_rangeline_library},INTERFACE_INCLUDE_DIRECTORIES>")
    else()
      target_link_libraries(rangeline_compiled PRIVATE ${_rangeline_library})
    endif()
  endforeach()
endif()
]])

# compiled.cpp is for builds without CMake, and holds every part that needs no other library.
set(compiled_sources compiled compiled_core compiled_gateway compiled_executor compiled_arrow
  compiled_leveldb compiled_sqlite)
set(compiled_headers compiled compiled/detail/core compiled/detail/gateway compiled/detail/executor
  arrow/detail/definitions store/detail/leveldb_definitions sql/detail/registration)
foreach(source header IN ZIP_LISTS compiled_sources compiled_headers)
  file(CONFIGURE OUTPUT ${source}.cpp CONTENT "#include <rangeline/${header}.hpp>\n" @ONLY)
endforeach()
list(TRANSFORM compiled_sources REPLACE ".+" "${PROJECT_BINARY_DIR}/\\0.cpp")
set(_rangeline_folder "${PROJECT_BINARY_DIR}")
cmake_language(EVAL CODE "${add_compiled_target}")

foreach(part leveldb sqlite)
  add_library(rangeline_${part} INTERFACE)
  add_library(rangeline::${part} ALIAS rangeline_${part})
  set_target_properties(rangeline_${part} PROPERTIES EXPORT_NAME ${part})
  target_link_libraries(rangeline_${part} INTERFACE
    rangeline "$<BUILD_INTERFACE:${_rangeline_${part}}>")
endforeach()

if(RANGELINE_INSTALL)
  include(CMakePackageConfigHelpers)
  set(architecture ARCH_INDEPENDENT)
  if(RANGELINE_INSTALL_COMPILED)
    set(architecture "")
    set_target_properties(rangeline_compiled PROPERTIES EXPORT_NAME compiled EXCLUDE_FROM_ALL OFF)
    install(TARGETS rangeline_compiled EXPORT rangelineTargets)
  endif()
  write_basic_package_version_file(rangelineConfigVersion.cmake
    COMPATIBILITY AnyNewerVersion ${architecture})

  file(CONFIGURE OUTPUT rangelineConfig.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
find_dependency(Threads)
if(NOT TARGET absl::status)
  find_dependency(absl CONFIG)
endif()
if(NOT TARGET fmt::fmt AND NOT TARGET fmt::fmt-header-only)
  find_dependency(fmt CONFIG)
endif()

@find_optional_parts@
set(rangeline_compiled_FOUND TRUE)
foreach(_rangeline_part leveldb sqlite)
  set(rangeline_${_rangeline_part}_FOUND FALSE)
  if(TARGET "${_rangeline_${_rangeline_part}}")
    set(rangeline_${_rangeline_part}_FOUND TRUE)
  endif()
endforeach()

foreach(_rangeline_part IN LISTS rangeline_FIND_COMPONENTS)
  if(rangeline_FIND_REQUIRED_${_rangeline_part} AND NOT rangeline_${_rangeline_part}_FOUND)
    set(rangeline_FOUND FALSE)
    set(rangeline_NOT_FOUND_MESSAGE "no component '${_rangeline_part}'; there are compiled, leveldb and sqlite")
    if(_rangeline_part MATCHES "^(leveldb|sqlite)$")
      set(rangeline_NOT_FOUND_MESSAGE "${_rangeline_${_rangeline_part}}")
    endif()
    return()
  endif()
endforeach()

if(NOT TARGET rangeline::rangeline)
  include("${CMAKE_CURRENT_LIST_DIR}/rangelineTargets.cmake")
  target_link_libraries(rangeline::leveldb INTERFACE "${_rangeline_leveldb}")
  target_link_libraries(rangeline::sqlite INTERFACE "${_rangeline_sqlite}")
endif()

set(_rangeline_folder "${CMAKE_CURRENT_LIST_DIR}")
@add_compiled_target@]])

  set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/rangeline")
  install(TARGETS rangeline rangeline_leveldb rangeline_sqlite EXPORT rangelineTargets)
  install(EXPORT rangelineTargets NAMESPACE rangeline:: DESTINATION "${package_dir}")
  install(FILES
    "${PROJECT_BINARY_DIR}/rangelineConfig.cmake"
    "${PROJECT_BINARY_DIR}/rangelineConfigVersion.cmake"
    ${compiled_sources}
    DESTINATION "${package_dir}")
  install(DIRECTORY include/rangeline TYPE INCLUDE)
  install(FILES LICENSE TYPE DOC)

  # The files find the headers from their own folder, so the prefix can move. They name no -std,
  # which would override a host's newer one.
  function(rangeline_install_pkg_config name description requires libs)
    cmake_parse_arguments(PARSE_ARGV 4 arg "" "CFLAGS;VARIABLE;STATIC_LIBS" "")
    file(RELATIVE_PATH headers
      "${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
    file(CONFIGURE OUTPUT ${name}.pc @ONLY CONTENT [[
includedir=${pcfiledir}/@headers@
@arg_VARIABLE@
Name: @name@
Description: @description@
Version: @PROJECT_VERSION@
Requires: @requires@
Cflags: -I${includedir} -pthread @arg_CFLAGS@
Libs: @libs@
Libs.private: @arg_STATIC_LIBS@
]])
    install(FILES "${PROJECT_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_DATADIR}/pkgconfig")
  endfunction()

  list(JOIN absl_parts ", absl_" absl_modules)
  set(core "rangeline = ${PROJECT_VERSION}")
  rangeline_install_pkg_config(rangeline "${PROJECT_DESCRIPTION}" "absl_${absl_modules}, fmt" -pthread)
  rangeline_install_pkg_config(rangeline-compiled
    "rangeline with separate compilation; compile the file in the variable source once" "${core}" ""
    CFLAGS -DRANGELINE_SEPARATE_COMPILATION VARIABLE "source=\${pcfiledir}/../cmake/rangeline/compiled.cpp")
  # LevelDB installs no pkg-config file.
  rangeline_install_pkg_config(rangeline-leveldb "rangeline's LevelDB store" "${core}" -lleveldb
    STATIC_LIBS -lsnappy)
  rangeline_install_pkg_config(rangeline-sqlite "rangeline's SQL tables" "${core}, sqlite3 >= 3.38" "")
endif()

if(NOT (RANGELINE_BUILD_TESTS OR RANGELINE_BUILD_EXAMPLES OR RANGELINE_BUILD_BENCHMARKS OR
    RANGELINE_BUILD_SHELL))
  return()
endif()

# The rest applies to this project's own programs, never to a host's.
if(NOT CMAKE_CXX_STANDARD)
  set(CMAKE_CXX_STANDARD 20)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
link_libraries(rangeline::leveldb)

# clang's -Wconversion includes sign conversions and g++'s does not; this makes them agree.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
  -Wno-missing-field-initializers "$<$<BOOL:${RANGELINE_WARNINGS_AS_ERRORS}>:-Werror>")

find_program(RANGELINE_CCACHE ccache)
if(RANGELINE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # ccache skips every file that uses a precompiled header unless it has these settings.
  set(CMAKE_CXX_COMPILER_LAUNCHER
    env CCACHE_SLOPPINESS=pch_defines,time_macros "${RANGELINE_CCACHE}")
endif()

# All that follows compiles the engine once. benchmarks/release/compare.sh times both modes.
get_directory_property(warnings COMPILE_OPTIONS)
# -Og compiles it as fast as -O0 does, and the tests then run in far less time.
target_compile_options(rangeline_compiled PRIVATE ${warnings} $<$<CONFIG:Debug>:-Og>)
set_target_properties(rangeline_compiled PROPERTIES CXX_STANDARD ${CMAKE_CXX_STANDARD}
  CXX_EXTENSIONS OFF CXX_COMPILER_LAUNCHER "${CMAKE_CXX_COMPILER_LAUNCHER}")
link_libraries(rangeline::compiled)

if(RANGELINE_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()

if(RANGELINE_BUILD_SHELL)
  add_subdirectory(examples/shell)
endif()
if(RANGELINE_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(RANGELINE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
