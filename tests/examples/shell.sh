#!/usr/bin/env bash
# Usage: shell.sh PROGRAM_FOLDER
# Runs the shell in the current folder, which must be empty, on the store that the demo writes.
set -euo pipefail
export LC_ALL=C

shell=$1/shell
"$1/earthquakes" >/dev/null
store=earthquakes.db
mkdir empty
files() { find "$store" empty -printf '%p %s %T@\n' | sort; }
before=$(files)

fail() {
  echo "$1" >&2
  cat out >&2
  exit 1
}
says() { grep -qE -e "$1" out || fail "does not say: $1"; }
has_lines() { (($(wc -l <out) == $1)) || fail "does not have $1 lines"; }

# Usage: runs STATUS ARGUMENT... It holds the lock, as the store's owner would.
runs() {
  local status=0
  flock "$store" "$shell" "${@:2}" >out 2>&1 || status=$?
  ((status == $1)) || fail "${*:2}: exit status $status"
  [[ $(files) == "$before" ]] || fail "${*:2}: files have changed"
}

runs 0 --help
says 'rangeline backup shop.db'
runs 0 describe "$store"
says '^quakes +key +string$'
says '^quakes +rows +by_time +1707$'
says '^quakes +bytes +[1-9]'

runs 0 range "$store" quakes --history=by_time --format=jsonl
has_lines 1707
runs 0 range "$store" quakes --from=Alaska --to=Alaska --history=by_time --since=2018-02-01 \
  --until=2018-02-01 --format=csv
mv out ranged
runs 0 sql "$store" --format=csv "SELECT * FROM quakes_by_time
  WHERE key = 'Alaska' AND time >= '2018-02-01' AND time < '2018-02-02' ORDER BY time"
says '^"Alaska","Alaska","2018-02-01 23:'
cmp out ranged
runs 0 range "$store" quakes --from= --to=Alaska --limit=100 --since=
has_lines 3
runs 0 range "$store" quakes --history=by_time --since='2018-02-06 21:48:41.620000000' \
  --until='2018-02-06 21:48:41.620000000'
has_lines 2
runs 0 range "$store" quakes --limit 2
says '^key +region +time +magnitude +depthKm +place$'
has_lines 3

runs 0 backup "$store" copy.db
runs 0 sql copy.db 'select count(*) as n, 1.0 as n from QUAKES_by_time' --format=jsonl
says '^\{"n":1707,"n_":1.0\}$'
runs 1 backup "$store" "$store"
says 'is not empty'
runs 1 backup "$store" "$store/copy"
says 'inside the store'

runs 2
says 'the commands are describe, range'
runs 2 range "$store" quakes --limit=-1
says 'not a count'
runs 2 range "$store" quakes --format=xml
says 'table,csv,jsonl'
runs 1 describe missing.db
says 'the folder is missing'
runs 1 describe empty
says 'the folder is empty'
runs 1 range "$store" quake
says 'no mirror of that name; it has "quakes"'
runs 1 range "$store" quakes --history=time
says 'no index "time"; mirror "quakes" has "by_time"'
runs 1 range "$store" quakes --since=2018-02-01
says 'need an index'
runs 1 range "$store" quakes --history=by_time --since=yesterday
says 'bound "since" is "yesterday", but should be an RFC 3339 time'
runs 1 sql "$store" 'SELECT * FROM shakes'
says 'the mirrors are "quakes"'
runs 1 sql "$store" 'SELECT 1; SELECT 2'
says 'exactly one'
runs 1 sql "$store" "VACUUM INTO 'made'"
says 'only reads'

"$shell" range "$store" quakes --history=by_time 2>out | head -n 1 >/dev/null
has_lines 0
! "$shell" range "$store" quakes 2>out >/dev/full || fail 'a full disk went unnoticed'
says 'No space left'
