#!/usr/bin/env bash
# Usage: compare.sh [compile] [speed] [tests]
# Measures this checkout beside release 1.1.0, which it takes from git, and prints the ratios.
#   compile  the CPU time to compile the README's program, one query and tiered_prices.cpp, at -O2
#   speed    the time of the usual calls
#   tests    the CPU time of `./dev test` from cold
# All is compiled separately, unless its row says otherwise.
# Each figure is the least of ROUNDS runs, which take turns. Run nothing else meanwhile.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
work=$root/build/compare
release=b12180b
# What the CMake target rangeline::compiled defines.
separate=(-DRANGELINE_SEPARATE_COMPILATION -DRANGELINE_DETAIL_COMPILED_{LEVELDB,SQLITE})
cxx=("${CXX:-c++}" -std=c++20 -O2 -DNDEBUG)
old=(-I "$work/release/include")
new=(-I "$root/include")

rm -rf "$work"
mkdir -p "$work/release"
git -C "$root" archive $release | tar -x -C "$work/release"
cd "$work"

# Usage: cpu_seconds ROW COLUMN COMMAND...
cpu_seconds() {
  local TIMEFORMAT='%U %S' took
  took=$({ time "${@:3}" >>log 2>&1; } 2>&1) || { tail -n 30 log >&2 && exit 1; }
  awk -v OFS='\t' -v row="$1" -v column="$2" '{ print column, row, $1 + $2 }' <<<"$took"
}

# Reads lines of a release, a row and a time, and prints each row's least times and their ratio.
tabulate() {
  awk -F '\t' -v unit="$1" '
    !($2 in seen) { seen[$2]; rows[++count] = $2 }
    !(($1, $2) in least) || $3 < least[$1, $2] { least[$1, $2] = $3 }
    END {
      printf "\n| %s | 1.1.0 | Now | Ratio |\n|---|---|---|---|\n", unit
      for (n = 1; n <= count; n++) {
        old = least["old", rows[n]]
        new = least["new", rows[n]]
        printf "| %s | %.1f | %.1f | %.2f× |\n", rows[n], old, new, new / old
      }
    }'
}

compare_compile() {
  local round source
  awk '/^```cpp/ { inside = 1; next } inside && /^```/ { exit } inside' "$root/README.md" >readme.cpp
  for ((round = 0; round < ${ROUNDS:-2}; round++)); do
    for source in readme.cpp "$here/one_query.cpp" "$root/examples/tiered_prices.cpp"; do
      cpu_seconds "${source##*/}" old "${cxx[@]}" "${old[@]}" "${separate[@]}" -c "$source"
      cpu_seconds "${source##*/}" new "${cxx[@]}" "${new[@]}" "${separate[@]}" -c "$source"
    done
    cpu_seconds 'readme.cpp, header-only' old "${cxx[@]}" "${old[@]}" -c readme.cpp
    cpu_seconds 'readme.cpp, header-only' new "${cxx[@]}" "${new[@]}" -c readme.cpp
  done | tabulate 'CPU seconds'
}

compare_speed() {
  local round program libraries
  read -ra libraries < <(pkg-config --libs absl_flat_hash_map absl_statusor absl_time fmt)
  libraries+=(-lleveldb -pthread)
  printf '#include <rangeline/%s.hpp>\n' compiled store/detail/leveldb_definitions >compiled.cpp
  "${cxx[@]}" "${old[@]}" "${separate[@]}" "$here/speed.cpp" compiled.cpp -o old "${libraries[@]}" &
  "${cxx[@]}" "${new[@]}" "${separate[@]}" "$here/speed.cpp" compiled.cpp -o new "${libraries[@]}"
  wait $!
  for ((round = 0; round < ${ROUNDS:-9}; round++)); do
    for program in old new; do
      rm -rf store
      "./$program" store | sed "s/^/$program\t/"
    done
  done | tabulate Nanoseconds
}

compare_tests() {
  mkdir checkout
  git -C "$root" ls-files -z | tar -C "$root" --null -T - -c | tar -x -C checkout
  {
    cpu_seconds './dev test' old env CCACHE_DISABLE=1 release/dev test
    cpu_seconds './dev test' new env CCACHE_DISABLE=1 checkout/dev test
  } | tabulate 'CPU seconds'
}

(($# > 0)) || set -- compile speed
for part; do "compare_$part"; done
