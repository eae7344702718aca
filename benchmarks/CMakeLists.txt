find_package(benchmark CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp harness/*.cpp keys/*.cpp workload/*.cpp)
add_executable(rangeline_bench ${sources}
  engines/btree_engine.cpp engines/leveldb_engine.cpp engines/rangeline_engine.cpp
  keys/engines/btree_engine.cpp keys/engines/leveldb_engine.cpp keys/engines/rangeline_engine.cpp)
target_link_libraries(rangeline_bench PRIVATE benchmark::benchmark absl::btree rangeline::sqlite)

# Builds NAME_engine.cpp of engines/ and keys/engines/ if the peer is installed.
function(add_optional_peer name header library)
  find_path(RANGELINE_${name}_INCLUDE ${header})
  find_library(RANGELINE_${name}_LIBRARY ${library})
  if(RANGELINE_${name}_INCLUDE AND RANGELINE_${name}_LIBRARY)
    file(GLOB engines CONFIGURE_DEPENDS engines/${name}_engine.cpp keys/engines/${name}_engine.cpp)
    target_sources(rangeline_bench PRIVATE ${engines})
    target_include_directories(rangeline_bench SYSTEM PRIVATE "${RANGELINE_${name}_INCLUDE}")
    target_link_libraries(rangeline_bench PRIVATE "${RANGELINE_${name}_LIBRARY}")
  else()
    message(STATUS "The benchmarks leave out ${name}, which is not installed")
  endif()
endfunction()

add_optional_peer(lmdb lmdb.h lmdb)
add_optional_peer(rocksdb rocksdb/db.h rocksdb)
add_optional_peer(sqlite sqlite3.h sqlite3)

# engines/duckdb.hpp loads DuckDB at run time. `./dev bench` fetches it into build/duckdb.
find_library(RANGELINE_duckdb_LIBRARY duckdb HINTS "${PROJECT_SOURCE_DIR}/build/duckdb/lib")
target_link_libraries(rangeline_bench PRIVATE ${CMAKE_DL_LIBS})
if(EXISTS "${RANGELINE_duckdb_LIBRARY}")
  target_compile_definitions(rangeline_bench PRIVATE
    "RANGELINE_BENCH_DUCKDB=\"${RANGELINE_duckdb_LIBRARY}\"")
else()
  message(STATUS "The benchmarks leave out duckdb, which is not installed")
endif()

# Our side of `./dev bench kafka`.
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(rdkafka QUIET IMPORTED_TARGET rdkafka)
endif()
if(rdkafka_FOUND)
  add_executable(kafka_host EXCLUDE_FROM_ALL kafka/host.cpp)
  target_link_libraries(kafka_host PRIVATE PkgConfig::rdkafka)
endif()
