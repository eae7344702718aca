#!/usr/bin/env bash
# Usage: inspect.sh PROGRAM_FOLDER
# Runs `inspect` in the current folder, which must be empty, on the store that the demo writes.
set -euo pipefail
export LC_ALL=C

inspect=$1/inspect
"$1/earthquakes" >/dev/null
store=$(echo ./*.db)
mkdir scratch empty
export TMPDIR=$PWD/scratch

fail() {
  echo "$1" >&2
  cat out >&2
  exit 1
}
says() { grep -qE -e "$1" out || fail "does not say: $1"; }
files() { find . -mindepth 1 ! -name out ! -name scratch -printf '%p %s %T@\n' | sort; }

# Usage: runs STATUS FOLDER. Nothing may change, and nothing be left in TMPDIR.
runs() {
  local before status=0
  before=$(files)
  "${@:3}" "$inspect" "$2" >out 2>&1 || status=$?
  ((status == $1)) || fail "$2: exit status $status"
  [[ $(files) == "$before" ]] || fail "$2: files have changed"
}

runs 0 "$store"
says '^  key +string$'
says '^  index +by_time: a range index .*; rows: 1707$'
says '^  size +about [1-9][0-9]* bytes'

runs 1 missing.db
says 'there is no store here'
runs 1 empty
says 'there is no store here'
runs 1 "$store" flock "$store"
says 'the store is in use'
echo 'rangeline format 99' >"$store/RANGELINE"
runs 1 "$store"
says 'has format 99'
