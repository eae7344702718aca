#!/usr/bin/env bash
# Checks the sql example's answers against those that awk finds in the data.
set -euo pipefail

sql=$1/sql
data=$(dirname "$0")/../../examples/data/earthquakes.tsv

# A result's rows, in any order, with one space between words.
rows() { "$sql" "$1" | tail -n +2 | awk '{ $1 = $1; print }' | sort; }

diff <(rows "select region, printf('%.2f', max(magnitude)) from quakes_by_time group by region") \
  <(awk -F'\t' 'NR > 1 && (!($1 in most) || $3 + 0 > most[$1]) { most[$1] = $3 + 0 }
    END { for (region in most) printf "%s %.2f\n", region, most[region] }' "$data" | sort)

diff <(rows "select key, strftime('%Y-%m-%dT%H:%M:%fZ', time) from quakes") \
  <(awk -F'\t' 'NR > 1 && $2 > last[$1] { last[$1] = $2 }
    END { for (region in last) print region, last[region] }' "$data" | sort)

diff <(rows "select count(*) from quakes_by_time where key = 'Alaska' and time >= '2018-02-06'; -- end") \
  <(awk -F'\t' '$1 == "Alaska" && $2 >= "2018-02-06" { ++rows } END { print rows }' "$data")

# A time has the same rows in each spelling, whether the condition seeks or not.
count() { awk -F'\t' -v from="$1" 'NR > 1 && $2 >= from { ++rows } END { print rows }' "$data"; }
expect() {
  diff <(rows "select count(*), (select sum($2) from quakes_by_time) from quakes_by_time where $2") \
    <(echo "$1 $1")
}
[[ $(count 2018-02-01T12:00:00) == 1404 && $(count 2018-02-07T01:26:13.840) == 1 ]]
expect 1404 "time >= '2018-02-01T12:00:00Z'"
expect 1404 "time >= '2018-02-01 13:00:00+01:00'"
expect 1404 "time >= 1517486400"
expect 1 "time >= '2018-02-07 01:26:13.840'"
diff <(rows "select distinct length(time) from quakes_by_time") <(echo 29)

if "$sql" "select count(*) from quakes_by_time where time >= 'Tuesday'" 2>error; then exit 1; fi
grep -q '"Tuesday" is not a time' error

if "$sql" "select nothing_here from quakes" 2>error; then exit 1; fi
grep -q 'no such column: nothing_here' error
