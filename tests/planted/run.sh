#!/usr/bin/env bash
# Usage: run.sh [NUMBER...]
# Shows that the tests can fail. It builds them once, on a copy of the headers that has every fault
# of faults.txt behind a switch, and then turns on one at a time: all, or those numbered.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
work=$root/build/planted
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
titles=()

die() {
  echo "planted: $*" >&2
  exit 1
}

# Usage: plant "HEADER: WHAT" OLD NEW
plant() {
  local header=$work/source/include/rangeline/${1%%:*} text
  titles+=("$1")
  text=$(<"$header")
  [[ $text == *"$2"* && $text != *"$2"*"$2"* ]] || die "$1: its text must occur once: $2"
  printf '%s\n' "${text/"$2"/"${3//FAULT/isPlanted(${#titles[@]})}"}" >"$header"
}

rm -rf "$work/source"
mkdir -p "$work/source"
cp -Rp "$root"/{CMakeLists.txt,CMakePresets.json,LICENSE,README.md,vcpkg.json,docs,examples,include,tests} \
  "$work/source"
# The tests run once for each fault, and several times as fast on an optimised engine.
echo 'target_compile_options(rangeline_compiled PRIVATE -O1)' >>"$work/source/CMakeLists.txt"
while read -r title && read -r old && read -r new; do
  plant "$title" "${old#- }" "${new#+ }"
done < <(grep -v -e '^#' -e '^$' "$here/faults.txt")

mapfile -t folders < <(cd "$root/tests" && printf '%s\n' */*_test.cpp | cut -d/ -f1 | sort -u)
cmake -S "$work/source" --preset default -B "$work/build" -DRANGELINE_WARNINGS_AS_ERRORS=OFF \
  -DCMAKE_CXX_FLAGS="-w -include '$here/switch.hpp'" >/dev/null
cmake --build "$work/build" --parallel "$jobs" --target "${folders[@]/%/_test}"

# Usage: first_failure NUMBER [FOLDER]
# Prints "caught in FOLDER" for the first folder whose tests fail, trying FOLDER and then the others.
# A folder that runs out of time proves nothing: if none fails, that is "TIMED OUT in FOLDER".
first_failure() {
  local folder status tried= slow=
  for folder in ${2-} $order; do
    [[ $tried != *" $folder "* && -x $work/build/tests/${folder}_test ]] || continue
    tried+=" $folder "
    status=0
    RANGELINE_PLANTED=$1 timeout 300 bash "$root/tests/run_in_scratch.sh" \
      "$work/build/tests/${folder}_test" --abort-after=1 >/dev/null 2>&1 || status=$?
    if ((status == 124)); then
      slow=$folder
    elif ((status != 0)); then
      echo "caught in $folder"
      return
    fi
  done
  echo "${slow:+TIMED OUT in $slow}"
}

# Usage: try "NUMBER HEADER: WHAT"
try() {
  local title=${1#* } failed
  failed=$(first_failure "${1%% *}" "${title%%/*}" 2>/dev/null)
  printf '%-20s %s\n' "${failed:-SURVIVED}" "$1"
}

order="mirror model ${folders[*]}"
export root work order
export -f first_failure try

failed=$(first_failure 0)
[[ -z $failed ]] || die "with no fault planted: $failed"
for number in ${*:-$(seq ${#titles[@]})}; do
  printf '%s\0' "$number ${titles[number - 1]}"
done | xargs -0 -n 1 -P "$jobs" bash -c 'try "$1"' planted | tee "$work/results"

echo "planted: $(grep -c ^caught "$work/results") of $(wc -l <"$work/results") faults caught"
! grep -qv ^caught "$work/results"
