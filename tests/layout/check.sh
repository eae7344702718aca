#!/usr/bin/env bash
# Usage: check.sh
# Shows that .ci/layout passes the headers, and refuses each kind of include that it is there for.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

# Usage: expect_refusal HEADER INCLUDE PART_OF_THE_MESSAGE
expect_refusal() {
  rm -rf headers
  mkdir -p "headers/$(dirname "$1")"
  echo "#include $2" >"headers/$1"
  if bash "$root/.ci/layout" headers >log || ! grep -qF "$3" log; then
    echo "$1 with $2 is not refused with: $3" >&2
    exit 1
  fi
}

bash "$root/.ci/layout"
# A file that only queries must not parse the engine, even in a header-only build.
"${CXX:-c++}" -std=c++20 -I "$root/include" -MM -MG -x c++ "$root/include/rangeline/mirror/reader.hpp" >log
grep -qF engine/boundary/table_reader.hpp log
if grep -F engine/definitions.hpp log; then exit 1; fi

expect_refusal codec/a.hpp '"rangeline/query/bound.hpp"' 'lies above it'
expect_refusal engine/tail/a.hpp '<rangeline/engine/read/table.hpp>' 'lies above it'
expect_refusal engine/table/a.hpp '"rangeline/mirror/spare.hpp"' 'lies above it'
expect_refusal rows/a.hpp '"rangeline/scan/scan.hpp"' 'lies above it'
expect_refusal sql/detail/a.hpp '"rangeline/engine/read/table.hpp"' 'through engine/boundary.hpp'
expect_refusal gateway/a.hpp '"rangeline/engine/definitions.hpp"' 'through engine/boundary.hpp'
expect_refusal mirror/a.hpp '"../engine/table/engine.hpp"' 'from rangeline/'
expect_refusal other/a.hpp '"rangeline/base/log.hpp"' 'add the folder other'
