#!/usr/bin/env bash
# Usage: end_to_end.sh PROGRAM_FOLDER
# Runs the Kafka service against a broker of its own, in the current folder, which must be
# empty. The records are the earthquakes, keyed by region, and jq works out what the answers must be.
set -euo pipefail
export LC_ALL=C

bin=$1
here=$(cd "$(dirname "$0")" && pwd)
source "$here/harness.sh"

tail -n +2 "$here/../../examples/data/earthquakes.tsv" |
  jq -cR 'split("\t") | {id: input_line_number, region: .[0], time: .[1], size: (.[2] | tonumber), place: .[4]}' >quakes
total=$(wc -l <quakes)

# Usage: send FIRST_ID LAST_ID
send() { sed -n "$1,$2p" quakes | jq -r '.region + "\t" + tojson' | produce; }

# Usage: ids LAST_ID JQ_FILTER. The ids that the filter leaves of the history up to that record.
ids() { head -n "$1" quakes | jq -cs "sort_by(.region, .time, .id) | $2 | map(.id)"; }
rows='[.rows[].value.id]'

# Usage: page_through NAME [TOKEN]. Appends the history's ids to the file `seen`.
page_through() {
  local token=${2-}
  while true; do
    ask "$1" /history keyFrom=A keyTo=Zz limit=400 after="$token"
    ((status == 200)) || return 1
    jq '.rows[].value.id' answer >>seen
    token=$(jq -r '.next // empty' answer)
    [[ -n $token ]] || return 0
  done
}

# Usage: has_exactly NAME LAST_ID. Whether its history is each record up to that one, once, in order.
has_exactly() {
  : >seen
  page_through "$1" && [[ $(jq -cs . seen) == "$(ids "$2" .)" ]]
}

step "two instances share the partitions, and each answers for all"
start_broker
: >peers
pair=(--peers=peers --time-field=time --number-field=size --zone=Asia/Tokyo --partitioner=murmur2)
start a "${pair[@]}"
start b "${pair[@]}"
list_peers a b
# This one is a group of its own, with another assignor and the wrong partitioner.
echo partition.assignment.strategy=roundrobin | cat kafka.properties - >assignor.properties
start alone --group=alone --kafka-config=assignor.properties --partitioner=crc32 --max-qps=0.001
send 1 600
for name in a b; do
  eventually measures $name partition_serving 2
  eventually has_exactly $name 600
done

step "bad options"
given=(--brokers="$brokers" --topic=quakes --data=data/refused --listen=127.0.0.1:0)
will_not_start "give --brokers" --topic=quakes
will_not_start 'no option "--colour"' "${given[@]}" --colour=red
will_not_start '--topic is "../quakes"' "${given[@]}" --topic=../quakes
will_not_start "should be HOST:PORT" "${given[@]}" --listen=8080
will_not_start '--max-qps is "0"' "${given[@]}" --max-qps=0
will_not_start 'cannot read "missing"' "${given[@]}" --kafka-config=missing
will_not_start "cannot listen on ${queries_at[a]}" "${given[@]}" --listen="${queries_at[a]}"

step "keys, ranges and history"
latest='group_by(.region) | map(max_by(.id))'
for name in a b; do
  expect "$(ids 600 "$latest")" "$rows" $name /latest
  for region in Alaska California Hawaii Japan Nevada Utah; do
    expect "$(ids 600 "$latest | map(select(.region == \"$region\"))")" "$rows" \
      $name /latest key=$region
  done
done
expect '[]' "$rows" a /latest key=Atlantis
expect "$(ids 600 "$latest | map(select(.region >= \"C\" and .region <= \"Nevada\")) | reverse")" \
  "$rows" a /latest keyFrom=C keyTo=Nevada order=desc
expect "$(ids 600 'map(select(.region == "Alaska" and .time[:10] == "2018-02-05"))')" \
  "$rows" b /history key=Alaska from=2018-02-05 to=2018-02-06T00:59:59.999+01:00
expect "$(ids 600 'map(select(.region == "Alaska" and .time[:10] == "2018-02-05"))')" \
  "$rows" a /history key=Alaska from=2018-02-05 to=2018-02-05
expect "$(ids 600 'reverse | .[:3]')" "$rows" b /history order=desc limit=3

step "filters and buckets"
expect "$(ids 600 'map(select(.size >= 4 and .size <= 5))')" "$rows" a /history numberFrom=4 numberTo=5
expect "$(ids 600 "$latest | map(select(.size >= 5))")" "$rows" b /latest numberFrom=5
# Usage: buckets JQ_FILTER JQ_GROUP. The count and the greatest size of each group of the history.
buckets() { head -n 600 quakes | jq -cs "$1 | group_by($2) | map([length, (map(.size) | max)])"; }
totals='[.buckets[] | [.count, .max]]'
tokyo_day='.time[:19] + "Z" | fromdate + 9 * 3600 | . / 86400 | floor'
expect "$(buckets . "$tokyo_day")" "$totals" a /buckets every=day
expect "$(buckets 'map(select(.size >= 2))' '[.region, .time[:13]]')" "$totals" \
  b /buckets every=1h byKey=true numberFrom=2
expect '[["2019-01-01T00:00:00Z",0,null],["2019-01-01T12:00:00Z",0,null]]' \
  '[.buckets[] | [.start, .count, .mean]]' a /buckets every=12h empty=true from=2019-01-01 to=2019-01-01T23:00:00Z
expect_refusal 400 'give "every"' a /buckets
expect_refusal 400 'width must be finite and above zero' a /buckets every=0s
expect_refusal 400 'ask for wider ones' a /buckets every=10s empty=true
expect_refusal 400 '--number-field' alone /buckets every=day

step "more clients than threads ask both at once"
curl -q --no-progress-meter --noproxy '*' --max-time 30 --parallel --parallel-immediate \
  --parallel-max 200 --header 'Connection: close' --output 'burst_#1_#2' \
  "http://{${queries_at[a]},${queries_at[b]}}/history?limit=2&logCorr=[1-100]"
[[ $(jq -c "$rows" burst_* | uniq -c | xargs) == "200 $(ids 600 '.[:2]')" ]] ||
  fail "some were not answered: $(grep -h error burst_* | head -n 1)"

step "blank and bad parameters"
expect "$(ids 600 .)" "$rows" a /history key= 'keyFrom= ' keyTo= from= 'to= ' order= limit= after= \
  consistency=
expect '"say \"hi\""' .logCorr a /latest 'logCorr=say "hi"'
expect_refusal 400 '"from" is "yesterday"' a /history from=yesterday
expect_refusal 400 "write a plus as %2B" a '/history?from=2018-02-05T00:00:00+01:00'
for limit in 0 -1 1.5 10001; do
  expect_refusal 400 "\"limit\" is \"$limit\"" a /latest limit=$limit
done
expect_refusal 400 '"order" is "up"' a /latest order=up
expect_refusal 400 "page token is damaged" a /latest after=abc
expect_refusal 400 "position token is damaged" a /latest consistency=abc
expect_refusal 400 "not one line" a /latest logCorr=$'two\nlines'
expect_refusal 400 'no parameter "from"' a /latest from=2018-02-05
expect_refusal 400 '"key" is given twice' a /latest key=Utah key=Japan
expect_refusal 400 "not both" a /latest key=Utah keyTo=Z
expect_refusal 400 "%3D" a '/latest?key=x=Utah'
expect_refusal 404 '"/earliest"' a /earliest
expect_refusal 414 "too large" a /latest key="$(printf %09000d 0)"

step "the limiter, and metrics"
eventually measures alone partition_serving 4
eventually measures alone partition_consumed_total 600
# With no --time-field, a row's time is that of its sending.
expect true '.rows[0] | .time > "2020" and .value.time < "2019"' alone /history limit=1
expect_refusal 429 "rate limiter" alone /latest
expect_metric alone query_requests_total 2
expect_metric alone query_refusals_total 1
expect_metric alone query_rows_total 1
(($(metric alone partition_misplaced_total) > 0)) || fail "crc32 placed every key as murmur2 does"
logged alone "correct --partitioner" || fail "no word of the wrong partitioner"
stop alone TERM 0

step "records that do not parse stall nothing"
# Each of these keys sorts after every region. The records go to the partition of the last.
odd='~"odd" \ é&='
printf '%s\t{"time":1000}\n' "$odd" | produce
eventually gives '"1970-01-01T00:00:01Z"' '.rows[0].time' a /latest key="$odd"
for value in 'not JSON' '[1]' '{}' '{"time":"soon"}' '{"time":1.5}' '{"time":18446744073709551615}' \
  $'\xef\xbb\xbf{"time":1}'; do
  printf '%s\t%s\n' "$odd" "$value"
done | produce
{
  printf '%s\t{"time":1}\0]\n' "$odd"
  printf '~\xff\t{"time":1}\n'
  # The mirror refuses a key this long, and must keep the rest of its batch.
  printf '~%070000d\t{"time":1}\n' 0
  printf '%s\t{"time":-1,"big":123456789012345678901234567890}\n' "$odd"
} | produce -p "$(timeout 60 kcat -q -F /dev/null -b "$brokers" -C -t quakes -e -f '%p %k\n' |
  awk '$2 ~ /^~/ { partition = $1 } END { print partition }')"
echo '{"time":1}' | produce
rejects() { (($(metric a partition_rejected_total) + $(metric b partition_rejected_total) == $1)); }
eventually rejects 11
eventually gives '[-1,1000]' '[.rows[].value.time]' b /history keyFrom='~'
grep -qF 123456789012345678901234567890 answer || fail "a value was not kept as it was sent"
expect "$(jq -n --arg key "$odd" '$key')" '.rows[0].key' b /latest key="$odd"
for reason in "not a JSON object" 'no field "time"' "should be an RFC 3339" \
  "no likely count" "not UTF-8" "no key"; do
  grep -q "rejected offset [0-9]*: .*$reason" a.log b.log || fail "not logged: $reason"
done
for name in a b; do expect_metric $name query_running 0; done

step "a tombstone deletes the latest value, and keeps the history"
printf '%s\t\n' "$odd" | produce -Z
eventually gives '[]' .rows a /latest key="$odd"
expect 2 '.rows | length' a /history key="$odd"

step "one is killed while records come, and the other takes over"
declare -A stored=()
for partition in 0 1 2 3; do
  stored[$partition]=$(metric b "partition_offset{partition=\"$partition\"}")
done
ask b /history keyFrom=A keyTo=Zz limit=1
first_page=$(jq -r .next answer)
first_id=$(jq '.rows[0].value.id' answer)
consistency=$(jq -r .consistency answer)
send 601 1200 &
sender=$!
stop b KILL 137
eventually refuses 503 "\"${peers_at[b]}/" a /latest
refuses 503 "it does not answer" a /latest || fail "the error does not give the peer's reason"
list_peers a
wait $sender
# The first answer after the loss is whole: no partition serves while it is being rebuilt.
answers() { ask "$@" && ((status == 200)); }
eventually answers a /history keyTo=Zz limit=10000
[[ $(jq -c "$rows | map(select(. <= 600))" answer) == "$(ids 600 .)" ]] || fail "records were lost"
eventually has_exactly a 1200
expect_metric a partition_serving 4
logged a "no longer listed" || fail "the peer was not detached"

step "the lost one's tokens go on"
answers a /latest consistency="$consistency" || fail "the consistency token was refused"
: >seen
page_through a "$first_page" || fail "the page token was refused"
[[ $(jq -cs . seen) == "$(ids 1200 ".[(map(.id) | index($first_id)) + 1:]")" ]] ||
  fail "the pages after the loss are wrong"

step "it comes back, and takes its share"
start b "${pair[@]}"
list_peers a b
send 1201 "$total"
for name in b a; do
  eventually measures $name partition_serving 2
  eventually has_exactly $name "$total"
done

step "one that hangs is found out by its heartbeat, and not by the request's timeout"
kill -STOP "${pid[a]}"
expect_refusal 503 "it does not answer" b /latest
kill -CONT "${pid[a]}"
eventually has_exactly b "$total"

step "the other leaves, and each partition has resumed from its stored position"
list_peers b
stop a TERM 0
eventually measures b partition_serving 4
eventually has_exactly b "$total"
resumed=0
for partition in 0 1 2 3; do
  from=$(sed -n "s/.*partition $partition: assigned, and resumes at offset //p" b.log | head -n 1)
  ((from > stored[$partition])) || fail "partition $partition went back to offset $from"
  ((from == 0)) || ((++resumed))
  last=$(metric b "partition_offset{partition=\"$partition\"}")
  expect_metric b "partition_consumed_total{partition=\"$partition\"}" $((last + 1 - from))
done
((resumed >= 2)) || fail "only $resumed partitions resumed from a stored position"
# Only the key that was too long went to a partition that was chosen for it.
(($(metric b partition_misplaced_total) <= 1)) || fail "murmur2 misplaces keys"
stop b INT 0

step "a folder is refused for another time field, and for a topic that was made anew"
start a --group=other-field --time-field=id
ends_with a 1
client remake 4
start b --time-field=time --number-field=size
logged a by_field_time || fail "the stored index is not named"
ends_with b 1
logged b 'remove "data/b/quakes-' || fail "the stale folder is not named"
logged b "the topic is new" || fail "the cause is not named"

step "passed"
