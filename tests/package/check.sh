#!/usr/bin/env bash
# Usage: check.sh SCENARIO [CMAKE_OPTION...]
# Uses rangeline as a host would, building in the current folder, which must be empty. Every
# project is configured with the options. VERSION is the version that CMake gave rangeline.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
scenario=$1
options=(--no-warn-unused-cli -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}")
cmake=${CMAKE_COMMAND:-cmake}

fail() {
  echo "$scenario: $1" >&2
  exit 1
}

# The prefix is moved afterwards, so the package cannot lean on where it was built or installed.
install_rangeline() {
  "$cmake" -S "$root" -B rangeline "${options[@]}"
  "$cmake" --install rangeline --prefix "$PWD/staged" >/dev/null
  rm -r rangeline
  mv staged prefix
  options+=("-DCMAKE_PREFIX_PATH=$PWD/prefix")
}

# Makes a git repository of the checkout, in the folder origin.
commit_rangeline() {
  # The user's git settings, or those of a hook that runs the tests, must not reach this repository.
  unset "${!GIT_@}"
  export GIT_CONFIG_GLOBAL=/dev/null
  git init --quiet --initial-branch=main origin
  cp -R "$root"/{CMakeLists.txt,LICENSE,benchmarks,examples,include,tests} origin
  git -C origin add .
  git -C origin -c user.name=test -c user.email=test@example.invalid commit --quiet -m Snapshot
}

# Usage: readme_block LANGUAGE
readme_block() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`\$/q;/^\`\`\`/!p}" "$root/README.md"; }

# Usage: run_readme_program CMAKE_LINES
run_readme_program() {
  rm -rf app
  mkdir app
  readme_block cpp >app/main.cpp
  echo "$1" >app/CMakeLists.txt
  "$cmake" -S app -B app/build "${options[@]}"
  "$cmake" --build app/build
  (cd app && build/app) | diff -u <(readme_block text) -
}

# Usage: configure_host PROJECT [CMAKE_OPTION...]
configure_host() {
  rm -rf host
  "$cmake" -S "$here/$1" -B host "${options[@]}" "${@:2}"
}

# Usage: run_host EXPECTED_LINE...
run_host() {
  (($(grep -c '"file":' host/compile_commands.json) == 1)) ||
    fail "the host's build compiles something of rangeline's"
  if grep -e -Wshadow host/compile_commands.json; then
    fail "rangeline's warning flags reach the host"
  fi
  "$cmake" --build host
  host/host | diff -u <(printf '%s\n' "$@") -
}

# Usage: expect_advice PART DEBIAN_PACKAGE PROJECT [CMAKE_OPTION...]
expect_advice() {
  if configure_host "${@:3}" >log 2>&1; then
    fail "the host configures without the $1 it asks for: ${*:3}"
  fi
  # CMake wraps its messages.
  [[ $(tr -s ' \n' ' ' <log) == *"rangeline::$1 needs "*"$2"* ]] ||
    fail "no advice to install $2 in: $(cat log)"
}

# Usage: run_with_pkg_config PART EXPECTED_LINE [ARGUMENT...]
run_with_pkg_config() {
  local flags
  # Without -r, read undoes pkg-config's escaping of spaces.
  # shellcheck disable=SC2162
  read -a flags < <(pkg-config --cflags --libs "rangeline-$1")
  "${CXX:-c++}" -std=c++20 "$here/$1_host.cpp" -o "$1_host" "${@:3}" "${flags[@]}"
  "./$1_host" | diff -u <(echo "$2") -
}

case $scenario in
  installed)
    install_rangeline
    configure_host installed -DHOST_USES_SQLITE=ON -DHOST_COMPONENTS=sqlite
    configure_host installed -DHOST_USES_LEVELDB=ON -DHOST_COMPONENTS=leveldb
    run_host T-Shirt

    # A header-only fmt, as Conan gives it, has no fmt::fmt.
    mkdir fmt
    printf '%s\n' 'add_library(fmt::fmt-header-only INTERFACE IMPORTED)' \
      'target_compile_definitions(fmt::fmt-header-only INTERFACE FMT_HEADER_ONLY=1)' >fmt/fmt-config.cmake
    configure_host subdirectory "-Dfmt_DIR=$PWD/fmt"
    configure_host installed -DHOST_USES_LEVELDB=ON "-Dfmt_DIR=$PWD/fmt"
    grep -qF FMT_HEADER_ONLY host/compile_commands.json || fail "the host links another fmt"
    run_host T-Shirt
    ;;
  compiled)
    install_rangeline
    configure_host installed -DHOST_USES_COMPILED=ON -DHOST_COMPONENTS=compiled
    run_host 'latest 123 14.99' 'history 123 19.99'
    nm -C "$(find host -name mirror_host.cpp.o)" >symbols
    if grep -F detail::Engine:: symbols; then fail "the host's own file compiles the engine"; fi
    nm -C host/host >symbols
    if grep -E 'leveldb::|sqlite3_|detail::(GatewayRows|Supervisor|columnar)' symbols; then
      fail "a host links a part that it does not use"
    fi

    # The same build folder, so that the engine is not compiled again.
    "$cmake" -B host -S "$here/installed" -DHOST_USES_LEVELDB=ON
    run_host T-Shirt
    "$cmake" -B host -S "$here/installed" -DHOST_USES_LEVELDB=OFF -DHOST_USES_SQLITE=ON
    run_host "$VERSION"

    export PKG_CONFIG_PATH=$PWD/prefix/share/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
    # shellcheck disable=SC2162
    read source < <(pkg-config --variable=source rangeline-compiled)
    grep -qF rangeline/compiled.hpp "$source" || fail "rangeline-compiled.pc names no source"
    # shellcheck disable=SC2162
    read -a flags < <(pkg-config --cflags --libs rangeline-compiled)
    mixed=("${CXX:-c++}" -std=c++20 "$here/mixed_modes.cpp")
    "${mixed[@]}" -DCALLER -c -o caller.o "${flags[@]}"
    if "${mixed[@]}" caller.o "${flags[@]}" -URANGELINE_SEPARATE_COMPILATION 2>log; then
      fail "files of the two modes link together"
    fi
    grep -qF 'use(rangeline::separate_compilation::Reader' log || fail "another error: $(cat log)"

    # The SQL tables header-only, on the engine that is compiled already.
    engine=$(find host -name librangeline_compiled.a)
    run_with_pkg_config sqlite "$VERSION" "$engine" "${flags[@]}"

    # A shared library that hides its own copy of the engine.
    hidden=("${CXX:-c++}" -std=c++20 -fPIC -fvisibility=hidden "$here/hidden_library.cpp")
    "${hidden[@]}" -DLIBRARY -shared -Wl,--exclude-libs,ALL -o libhidden.so "$engine" "${flags[@]}"
    "${hidden[@]}" -o program "$PWD/libhidden.so" "$engine" "${flags[@]}"
    ./program | diff -u <(printf '%s\n' '7 with 200' FAILED_PRECONDITION) -
    ;;
  subdirectory)
    configure_host subdirectory -DHOST_USES_LEVELDB=ON
    run_host T-Shirt
    ;;
  fetch_content)
    commit_rangeline
    # Configuring shows that the target is there. The project's own tests build the same one.
    configure_host fetch_content -DHOST_USES_COMPILED=ON "-DHOST_RANGELINE_URL=file://$PWD/origin"
    configure_host fetch_content -DHOST_USES_LEVELDB=ON "-DHOST_RANGELINE_URL=file://$PWD/origin"
    run_host T-Shirt
    ;;
  readme)
    commit_rangeline
    fetch="include(FetchContent)
      FetchContent_Declare(rangeline GIT_REPOSITORY \"file://$PWD/origin\" GIT_TAG main)
      FetchContent_MakeAvailable(rangeline)"
    lines=$(readme_block cmake)
    run_readme_program "${lines/'find_package(rangeline REQUIRED)'/$fetch}"
    install_rangeline
    run_readme_program "$lines"
    ;;
  without_options)
    options+=(-DCMAKE_DISABLE_FIND_PACKAGE_leveldb=ON -DCMAKE_DISABLE_FIND_PACKAGE_SQLite3=ON)
    install_rangeline
    # Their headers are still on this machine, so the compiler lists those that it opens.
    configure_host installed "-DCMAKE_CXX_FLAGS=-H"
    run_host 'latest 123 14.99' 'history 123 19.99' 2>&1 | tee log | sed '/^\.\.* /d'
    grep -q '^\.\.* .*/rangeline/rangeline\.hpp' log || fail "the compiler listed no headers"
    if grep '^\.\.* .*/leveldb/' log; then fail "rangeline.hpp includes LevelDB"; fi
    if grep '^\.\.* .*/sqlite3\.h' log; then fail "rangeline.hpp includes SQLite"; fi

    configure_host subdirectory
    expect_advice leveldb libleveldb-dev subdirectory -DHOST_USES_LEVELDB=ON
    expect_advice leveldb libleveldb-dev installed -DHOST_USES_LEVELDB=ON
    expect_advice leveldb libleveldb-dev installed -DHOST_COMPONENTS=leveldb
    expect_advice sqlite libsqlite3-dev installed -DHOST_USES_SQLITE=ON
    expect_advice sqlite libsqlite3-dev installed -DHOST_COMPONENTS=sqlite
    ;;
  pkg_config)
    install_rangeline
    export PKG_CONFIG_PATH=$PWD/prefix/share/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
    pkg-config --exact-version="$VERSION" rangeline || fail "rangeline.pc is not at $VERSION"
    if pkg-config --libs rangeline | grep -e leveldb -e sqlite; then
      fail "rangeline.pc links an optional library"
    fi
    pkg-config --static --libs rangeline-leveldb | grep -q -e '-lleveldb.*-lsnappy' ||
      fail "a static LevelDB would lack snappy"
    run_with_pkg_config leveldb T-Shirt
    # shellcheck disable=SC2046
    "${CXX:-c++}" -std=c++20 -c -o unused.o $(pkg-config --cflags rangeline) -x c++ - <<'CPP' ||
#include <rangeline/rangeline.hpp>
#define DECLARE_CODECS(T) \
  template <> struct rangeline::KeyCodec<T>; template <> struct rangeline::ValueCodec<T>
DECLARE_CODECS(float);
DECLARE_CODECS(double);
DECLARE_CODECS(std::int64_t);
DECLARE_CODECS(std::uint64_t);
DECLARE_CODECS(std::string);
CPP
      fail "a header uses a built-in codec, so a host can no longer specialise it"
    if nm -C unused.o | grep -F 'vtable for rangeline'; then
      fail "a file that uses nothing of rangeline compiles some of the engine"
    fi
    ;;
  *) fail "no such scenario" ;;
esac
