#!/usr/bin/env bash
# Usage: earthquakes.sh PROGRAM_FOLDER
# Runs the demo in the current folder, which must be empty. Its answers are checked against awk's.
set -euo pipefail
export LC_ALL=C

demo=$1/earthquakes
data=$(cd "$(dirname "$0")/../../examples/data" && pwd)/earthquakes.tsv

fail() {
  echo "$1" >&2
  cat out >&2
  exit 1
}
run() { "$demo" "$@" >out 2>&1 || fail "failed: $*"; }
says() { grep -qF -e "$1" out || fail "does not say: $1"; }

# Usage: refuses MESSAGE ARG...
refuses() {
  if "$demo" "${@:2}" >out 2>&1; then fail "accepted: ${*:2}"; fi
  says "$1"
}

# Usage: table TITLE. Prints the region, time and place of each row under that title.
table() {
  sed -n "/^$1/,/^\$/p" out | awk -F '  +' '$3 ~ /^2018-/ { print $2 "|" $3 "|" $6 }'
}
# The same, of the data's rows on the standard input.
as_table() { awk -F '\t' '{ print $1 "|" $2 "|" $5 }'; }

# Usage: check_history REGION FROM TO
check_history() {
  run "$@"
  awk -F '\t' -v region="$1" -v from="$2" -v to="${3:-9}" \
    'NR > 1 && (region == "" || $1 == region) && $2 >= from "" && $2 <= to ""' "$data" |
    sort -t $'\t' -k2,2 -k1,1 | as_table >expected
  [[ -s expected ]] || fail "the case selects nothing: $*"
  table "The history" | diff -u expected - || fail "wrong history: $*"
  says "Quakes: $(($(wc -l <expected)))."
  cut -d '|' -f 2 expected | cut -c 1-10 | uniq -c | awk '{ print $2, $1 }' >days
  sed -n '/^Quakes a day/,$p' out | awk '$1 ~ /^2018-/ && $2 > 0 { print $1, $2 }' |
    diff -u days - || fail "wrong chart: $*"
}

refuses 'bound "FROM" is "yesterday", but should be an RFC 3339 time' Alaska yesterday
refuses 'bound "TO" is "2018-02-30"' Alaska "" 2018-02-30
refuses 'Usage:' Puerto Rico 2018-02-01 2018-02-02
refuses 'Usage:' --data
[[ ! -e earthquakes.db ]] || fail "bad arguments created a store"

run
says "Added 1707 quakes to earthquakes.db, which holds 1707."
tail -n +2 out >first
run
says "Added 0 quakes to earthquakes.db, which holds 1707."
tail -n +2 out | diff -u first - || fail "the second run answers differently"

run Alaska
awk -F '\t' 'NR > 1 && $1 >= "Alaska" && !seen[$1]++' "$data" | sort | sed -n 1,5p | as_table >expected
table "The latest" | diff -u expected - || fail "wrong latest quakes"

check_history Alaska 2018-02-01 2018-02-02
check_history "Puerto Rico" "" 2018-02-01T12:00:00Z
check_history Japan "" ""
check_history "" 2018-02-07 ""
# A time that the demo prints selects its quake, and no other.
run Chile
printed=$(table "The history" | sed -n 1p | cut -d '|' -f 2)
check_history Chile "$printed" "$printed"
says "Quakes: 1."
run Alaska 2018-02-02 2018-02-01
says "No quakes in that time."

refuses 'no region is named "alaska"; try one of: Alaska, Gulf of Alaska' alaska
refuses 'try one of: Afghanistan, Alaska, Antarctica' Atlantis
refuses 'cannot read missing.tsv' --data missing.tsv

printf '%s\t%s\t%s\t%s\t%s\n' region time magnitude depth_km place \
  México 2018-02-01T00:00:00Z 4 10 Oaxaca \
  Peru 2018-02-02T00:00:00Z 5 20 Lima \
  日本 2018-02-03T00:00:00Z 6 30 東京 >world.tsv
run --data world.tsv ""
says "  México  2018-02-01"
says "  Peru    2018-02-02"
says "  日本    2018-02-03"

printf 'Peru\t2018-02-04T00:00:00Z\t3\t5\tCusco\n' >>world.tsv
cp world.tsv whole
echo "half a row" >>world.tsv
refuses 'world.tsv:6: the row has 1 of' --data world.tsv Peru
mv whole world.tsv
run --data world.tsv Peru
says "Added 1 quakes to world.db, which holds 4."

# Another file of the same name, and an edited one, replace what the store held.
mkdir other
head -n 6 "$data" >other/world.tsv
run --data other/world.tsv ""
says "Emptied world.db"
says "Added 5 quakes to world.db, which holds 5."
sed -i 's/Castaic/Castaic Lake/' other/world.tsv
run --data other/world.tsv ""
says "Added 5 quakes to world.db, which holds 5."
says "Castaic Lake"

head -n 9 "$data" >clean
answer_for() {
  rm -rf saved.db
  run --data saved.txt ""
}
cp clean saved.txt
answer_for
says "Added 8 quakes"
mv out clean_answer

# Usage: reads_as_clean COMMAND... It turns the clean file into another form of the same table.
reads_as_clean() {
  "$@" <clean >saved.txt
  ! cmp -s clean saved.txt || fail "the case changes nothing: $*"
  answer_for
  diff -u clean_answer out || fail "read differently after: $*"
}
reads_as_clean tr '\n' '\r'
reads_as_clean sed 's/$/\r/'
reads_as_clean head -c -1
reads_as_clean sed $'1s/^/\xef\xbb\xbf/'
reads_as_clean iconv -f UTF-8 -t UTF-16
reads_as_clean sed 's/$/\n\n \n\t\t\t\t/'
reads_as_clean sed '2,$s/$/\t/'
reads_as_clean sed 's/\t/ \t /g'
reads_as_clean sed '1s/^/Quakes of the week\t\t\t\t\n\n/'
reads_as_clean sed '1s/.*/Region\tTIME\tMag\tDepth (km)\tPlace/'
reads_as_clean sed $'3s/\t/\xc2\xa0\t/'
reads_as_clean sed '1h; 4G'
reads_as_clean sed 's/$/\t/; 1s/$/note/; 2s/$/"two\nlines"/; 3s/$/a 5" crack/'
reads_as_clean awk -F '\t' -v OFS='\t' '{ print (NR > 1 ? NR : ""), $5, $4, $3, $2, $1 }'
reads_as_clean sed -E 's/[^\t]+/"&"/g'
reads_as_clean sed -E 's/[^\t]+$/"&"/; s/\t/,/g'
reads_as_clean sed -E 's/(\t-?[0-9]+)\./\1,/g; s/\t/;/g'
reads_as_clean sed -E 's/[^\t]+$/"&",/; s/\t/,/g'
reads_as_clean sed -E 's/[^\t]+$/"&"/; s/\t/,/g; 2,$s/$/,/'
reads_as_clean sed '1s/$/\t/'
reads_as_clean sed '1s/^/Quakes, large, small, and tiny\n/'
reads_as_clean sed -E 's/T([0-9:.]+)Z/ \1+00/'

# Usage: refuses_file MESSAGE COMMAND...
refuses_file() {
  "${@:2}" <clean >bad.txt
  refuses "bad.txt:$1" --data bad.txt ""
  [[ ! -e bad.db ]] || fail "a bad file created a store"
}
set_cell() { awk -F '\t' -v OFS='\t' -v cell="$1" -v text="$2" 'NR == 4 { $cell = text } 1'; }
refuses_file '1: there is no header' tail -n +2
refuses_file '1: there is no header' true
refuses_file '1: there is no header' sed '1{h;d}; 2G'
refuses_file '1: there is no row' head -n 1
refuses_file '1: the header has no column "depth_km"' sed 1s/depth_km/depth_miles/
refuses_file '1: the header has more than one column "time"' sed '1s/$/\ttime/'
refuses_file '4: cell 1: "region" is empty' set_cell 1 ""
refuses_file '4: cell 1: "region" is "CALIFORNIA.", but an earlier row' set_cell 1 CALIFORNIA.
refuses_file '4: cell 2: "time" is "soon", but should be' set_cell 2 soon
refuses_file '4: cell 2: "time" is "2018-02-07 01:01:13"' set_cell 2 "2018-02-07 01:01:13"
says "has no offset"
refuses_file '4: cell 3: "magnitude" is "N/A", but should be a number' set_cell 3 N/A
refuses_file '4: cell 3: "magnitude" is "nan"' set_cell 3 nan
refuses_file '4: cell 4: "depth_km" is "inf"' set_cell 4 inf
refuses_file '4: cell 5 starts with a quote' set_cell 5 '"Aguanga'
refuses_file '4: what follows "M" is not UTF-8' set_cell 1 $'M\xe9xico'
refuses_file '4: cell 5: its quotes enclose whole rows' sed -E '4s/[^\t]+$/"&/; 5s/$/"/'
refuses_file '2: cell 6, "CA", is under no column' tr '\t' ,
refuses_file '7: cell 3: "magnitude" is "x"' sed -E 's/$/\r\n/; 4s/Z\t[^\t]+/Z\tx/'

# Usage: lines LINE... In a line, @ stands for a time and > for a tab.
lines() { printf '%s\n' "$@" | sed 's/@/2018-02-01T00:00:00Z/; s/>/\t/g'; }
csv=region,time,magnitude,depth_km,place
tsv=${csv//,/>}
refuses_file '4: the row has 1 of' lines "$csv" A,@,1,1,a B,@,1,1,b "$tsv" 'C>@>1>1>c'
refuses_file '3: the row has 1 of' lines "$tsv" 'C>@>1>1>c' "$csv" A,@,1,1,a
refuses_file '3: the row has 1 of' lines "${csv//,/;}" 'C;@;1;1;c' "$csv" A,@,1,1,a
refuses_file '1: there is no header' lines A,@,1,1,a "$tsv" 'C>@>1>1>c'
refuses_file "3: the row has 4 of the header's 5 cells" lines "$tsv" 'A>@>1>1>a' 'B>@>1>1'
refuses_file "2: the row has 5 of the header's 6 cells" lines "$tsv>note" 'A>@>1>1>Casta'
refuses_file '2: the row has 6 cells and the header 5, so "10" may' lines "$csv" A,@,2,5,10,
refuses_file '2: the row has 7 cells and the header 6, so "10" may' lines "$csv," A,@,2,5,10,,
refuses_file '2: the row has 7 cells and the header 6, so "10" may' lines "$csv,note" A,@,2,5,10,,
refuses_file '2: the row has 7 cells and the header 6, so "CA" may' lines "$csv,note" 'A,@,2,5,Anza, CA,'
refuses_file '2: the row has 6 cells and the header 5, so "A" may' \
  lines time,mag,depth,region,place @,2,5,10,A,

# An empty place is no missing cell, and a place may be a number where nothing can have shifted.
lines "$csv" A,@,2,5, B,@,2,5,10 'C,@,"2,5",10,' D,@,2,5,, >saved.txt
answer_for
table "The history" | cut -d '|' -f 1,3 | diff -u <(printf '%s\n' 'A|' 'B|10' 'C|' 'D|') - ||
  fail "wrong places"
