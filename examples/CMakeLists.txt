# NAME.cpp, or a folder NAME/ of sources, is the target example_NAME and the program bin/NAME.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp */*.cpp)
list(FILTER sources EXCLUDE REGEX "^(kafka_|pandas/|shell/)")
if(RANGELINE_BUILD_KAFKA)
  add_subdirectory(kafka_mirror)
endif()

# The Python module and its library, in the folder python. They are built only by name.
add_library(example_pandas MODULE EXCLUDE_FROM_ALL pandas/library.cpp)
set_target_properties(example_pandas PROPERTIES OUTPUT_NAME rangeline_arrow PREFIX "" SUFFIX .so
  LIBRARY_OUTPUT_DIRECTORY python)
target_link_options(example_pandas PRIVATE "$<$<PLATFORM_ID:Darwin>:LINKER:-undefined,dynamic_lookup>")
configure_file(pandas/rangeline.py python/rangeline.py COPYONLY)
configure_file(pandas/main.py python/main.py COPYONLY)

# Two examples read the earthquakes, with libcsv.
find_path(RANGELINE_CSV_INCLUDE_DIR csv.h)
find_library(RANGELINE_CSV_LIBRARY csv)
if(NOT RANGELINE_CSV_INCLUDE_DIR OR NOT RANGELINE_CSV_LIBRARY)
  message(STATUS "Skipping the examples earthquakes and sql, and the tests that run them: "
    "they need libcsv (on Debian: libcsv-dev)")
  list(FILTER sources EXCLUDE REGEX "^(earthquakes|sql)[/.]")
endif()

foreach(source IN LISTS sources)
  string(REGEX REPLACE "(/.*|\\.cpp)$" "" name "${source}")
  if(NOT TARGET example_${name})
    add_executable(example_${name})
    set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY bin)
    target_compile_definitions(example_${name} PRIVATE
      "RANGELINE_EXAMPLE_DATA=\"${CMAKE_CURRENT_SOURCE_DIR}/data\"")
  endif()
  target_sources(example_${name} PRIVATE "${source}")
endforeach()

# The other examples build without SQLite.
if(TARGET example_sql AND TARGET "${_rangeline_sqlite}")
  target_link_libraries(example_sql PRIVATE rangeline::sqlite)
endif()

if(TARGET example_earthquakes)
  find_package(Iconv REQUIRED)
  foreach(name earthquakes sql)
    target_include_directories(example_${name} SYSTEM PRIVATE "${RANGELINE_CSV_INCLUDE_DIR}")
    target_link_libraries(example_${name} PRIVATE "${RANGELINE_CSV_LIBRARY}" Iconv::Iconv)
  endforeach()
endif()
