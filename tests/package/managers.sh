#!/usr/bin/env bash
# Usage: managers.sh conan|vcpkg
# Packages rangeline with that tool and runs the hosts of managed/, in the current folder, which
# must be empty. Nothing is downloaded: the system's libraries stand in for the dependencies.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

fail() {
  echo "managers: $1" >&2
  exit 1
}

check_conan() {
  export CONAN_HOME=$PWD/conan
  conan profile detect
  cat >system <<TEXT
include(default)
[settings]
build_type=Debug
compiler.cppstd=20
[platform_requires]
abseil/$(pkg-config --modversion absl_status).0
fmt/$(pkg-config --modversion fmt)
leveldb/1.23
sqlite3/$(pkg-config --modversion sqlite3)
[conf]
tools.build:jobs=$jobs
tools.cmake.cmake_layout:test_folder=$PWD/hosts
TEXT
  local create=(conan create "$root" --no-remote --profile:all ./system)
  "${create[@]}"
  "${create[@]}" -o '&:with_sqlite=True' -o '&:separate_compilation=True'

  "${create[@]}" -o '&:with_leveldb=False' --test-folder= --format=json >graph.json
  grep -q '"abseil/' graph.json || fail "the graph lacks abseil"
  if grep -E '"(leveldb|sqlite3)/' graph.json; then fail "an option that is off adds its library"; fi
  if "${create[@]}" -s compiler.cppstd=17 2>log; then fail "the recipe takes C++17"; fi
  grep -q 'lower than the required C++ standard' log || fail "another error: $(cat log)"
}

# Usage: vcpkg_host FEATURES_AS_JSON CMAKE_OPTION...
vcpkg_host() {
  echo "{\"dependencies\": [{\"name\": \"rangeline\", $1}]}" >manifest/vcpkg.json
  rm -rf host
  cmake -S "$here/managed" -B host -DCMAKE_BUILD_TYPE=Debug \
    "-DCMAKE_TOOLCHAIN_FILE=$VCPKG_ROOT/scripts/buildsystems/vcpkg.cmake" \
    "-DVCPKG_MANIFEST_DIR=$PWD/manifest" "-DVCPKG_OVERLAY_PORTS=$root/.vcpkg;$PWD/system" \
    "-DVCPKG_INSTALL_OPTIONS=$(IFS=';' && echo "${offline[*]};--enforce-port-checks")" "${@:2}"
  grep -q "^rangeline_DIR:PATH=$PWD/host/vcpkg_installed/" host/CMakeCache.txt ||
    fail "the host found another rangeline"
  [[ -f $(PKG_CONFIG_PATH=$(echo host/vcpkg_installed/*/lib/pkgconfig) \
    pkg-config --variable=source rangeline-compiled) ]] || fail "rangeline-compiled.pc names no source"
  cmake --build host --parallel "$jobs"
  ctest --test-dir host --output-on-failure --no-tests=error
}

check_vcpkg() {
  export VCPKG_DISABLE_METRICS=1 VCPKG_FORCE_SYSTEM_BINARIES=1 VCPKG_MAX_CONCURRENCY=$jobs
  export VCPKG_BINARY_SOURCES=clear VCPKG_DOWNLOADS=$PWD/downloads
  offline=(--no-downloads "--x-buildtrees-root=$PWD/buildtrees" "--x-packages-root=$PWD/packages")
  mkdir downloads manifest

  # The checkout's own manifest, against vcpkg's real ports.
  vcpkg install --dry-run "--x-manifest-root=$root" "--x-install-root=$PWD/planned" \
    --x-feature=sqlite --x-feature=separate-compilation "${offline[@]}" | tee plan
  for port in abseil fmt 'leveldb.*snappy' sqlite3; do
    grep -q "^ .*$port" plan || fail "the plan lacks $port"
  done

  for port in abseil fmt leveldb sqlite3; do
    mkdir -p "system/$port"
    echo 'set(VCPKG_POLICY_EMPTY_PACKAGE enabled)' >"system/$port/portfile.cmake"
    echo "{\"name\": \"$port\", \"version\": \"0\", \"features\": {\"snappy\": {\"description\": \"\"}}}" \
      >"system/$port/vcpkg.json"
  done
  vcpkg_host '"default-features": false'
  if grep -rE '^Package: (leveldb|sqlite3)$' host/vcpkg_installed/vcpkg; then
    fail "a feature that is off adds its library"
  fi
  vcpkg_host '"features": ["sqlite", "separate-compilation"]' \
    -DHOST_USES_LEVELDB=ON -DHOST_USES_SQLITE=ON -DHOST_USES_COMPILED=ON
}

"check_$1"
