#!/usr/bin/env bash
# Usage: edge_cases.sh PROGRAM_FOLDER
# Runs the Kafka service on small topics that are out of the ordinary, in the current folder, which
# must be empty.
set -euo pipefail
export LC_ALL=C

bin=$1
here=$(cd "$(dirname "$0")" && pwd)
source "$here/harness.sh"

is_serving() { eventually measures "$1" partition_serving 4; }

# Usage: has_each_key NAME
has_each_key() {
  local key
  for key in {a..h}; do expect "\"${key}1\"" "$pairs" "$1" /latest key="$key"; done
}

start_broker
printf '%s\t{"time":1}\n' {a..h} | produce

step "options that cannot work are refused with the reason"
given=(--brokers="$brokers" --topic=quakes --data=data/refused --listen=127.0.0.1:0)
will_not_start '--time-unit is "days"' "${given[@]}" --time-field=time --time-unit=days
will_not_start "--time-unit needs --time-field" "${given[@]}" --time-unit=s
if [[ $(kcat -V) == *"librdkafka 2."[0-5].* ]]; then
  for setting in sasl.mechanism=SCRAM-SHA-256 partition.assignment.strategy=cooperative-sticky; do
    echo $setting >faulty.properties
    will_not_start "${setting%=*} needs librdkafka 2.6.1" "${given[@]}" --kafka-config=faulty.properties
  done
fi
echo group.protocol=consumer >protocol.properties
if [[ $(kcat -X list) == *"group.protocol "* ]]; then
  serve modern --kafka-config=protocol.properties
  is_serving modern
  has_each_key modern
  stop modern TERM 0
else
  will_not_start "only the classic group protocol" "${given[@]}" --kafka-config=protocol.properties
fi

step "a wrong partitioner misses no key, also in a folder of release 1.0.0"
mkdir -p data
cp -r "$here/release1" data/old
echo group.id=other | cat kafka.properties - >overridden.properties
serve old --partitioner=crc32
serve wrong --partitioner=crc32
serve right --partitioner=murmur2 --kafka-config=overridden.properties
for name in old wrong right; do
  is_serving $name
  has_each_key $name
done
expect_metric old partition_consumed_total 0
logged right "group.id is ignored" || fail "an ignored property is not logged"
for name in old wrong right; do stop $name TERM 0; done

step "a folder is refused for another partitioner, unless its keys follow that one"
serve right --partitioner=crc32
serve wrong --partitioner=crc32
serve old --partitioner=murmur2
ends_with right 1
logged right "was mirrored with --partitioner=murmur2" || fail "the stored rule is not named"
for name in wrong old; do
  is_serving $name
  has_each_key $name
done
! logged old "correct --partitioner" || fail "the right partitioner is called wrong"
stop wrong TERM 0

step "a key in several partitions has one latest value, on any page"
for partition in 0 1 2 3; do
  printf '%s\t{"time":%s}\n' b $((5 + (partition + 1) % 4)) h $((5 + partition)) |
    produce -p $partition
done
eventually measures old partition_consumed_total 8
eventually gives 5 '.rows | length' old /history key=h
eventually gives 5 '.rows | length' old /history key=b
expect '"b8"' "$pairs" old /latest key=b
# Usage: paged PARAMETER=VALUE...
paged() {
  local token=
  while ask old /latest after="$token" "$@"; do
    jq -r "$pairs" answer
    token=$(jq -r '.next // empty' answer)
    [[ -n $token ]] || break
  done | xargs
}
for limit in 1 2 3 100; do
  [[ $(paged limit=$limit) == "a1 b8 c1 d1 e1 f1 g1 h8" ]] || fail "wrong pages of $limit"
  [[ $(paged limit=$limit order=desc) == "h8 g1 f1 e1 d1 c1 b8 a1" ]] ||
    fail "wrong descending pages of $limit"
done

step "no answer is in Brotli, and idle connections hold no thread"
# Usage: encoding_for ACCEPTED
encoding_for() {
  curl -q --silent --noproxy '*' --max-time 30 --header "Accept-Encoding: $1" --output answer \
    --dump-header - "http://${queries_at[old]}/latest" | sed -n 's/^Content-Encoding: \(\w*\).*/\1/p'
}
[[ $(encoding_for 'gzip, deflate, br') == gzip ]] || fail "gzip was not chosen"
[[ $(gunzip <answer | jq '.rows | length') == 8 ]] || fail "the compressed answer is wrong"
[[ $(encoding_for br) == "" ]] || fail "the answer is compressed"
idle=()
for _ in {1..40}; do
  exec {connection}<>"/dev/tcp/${queries_at[old]/://}"
  idle+=("$connection")
done
expect '"a1"' "$pairs" old /latest key=a
# Had that query waited for a thread, the first of these connections would have timed out.
for connection in "${idle[@]}"; do
  printf 'GET /latest HTTP/1.1\r\nHost: test\r\nConnection: keep-alive\r\n\r\n' >&"$connection"
  timeout 60 cat <&"$connection" >answer
  grep -q '^Connection: close' answer || fail "an idle connection was dropped, or kept alive"
  exec {connection}>&-
done

step "a count of seconds is never taken for milliseconds"
printf 't\t{"time":%s}\n' 1709285400 1709285400.25 1709285400000 1709285400000000 | produce -p 1
serve seconds --time-unit=s
serve micros --time-unit=us
times='[.rows[].time]'
eventually measures old partition_rejected_total 3
logged old "is 1709285400, which is no likely count of ms" || fail "seconds are not named"
eventually gives '["2024-03-01T09:30:00Z"]' "$times" old /history key=t
eventually gives '["2024-03-01T09:30:00Z","2024-03-01T09:30:00.25Z"]' "$times" seconds /history key=t
eventually gives '["2024-03-01T09:30:00Z"]' "$times" micros /history key=t from=2000-01-01
for name in old seconds micros; do stop $name TERM 0; done

step "a folder is refused for another unit, and once retention has passed it"
serve seconds
ends_with seconds 1
logged seconds by_s_field_time || fail "the stored index is not named"
printf 'lost\t{"time":1}\n' | produce -p 0
client expire 0
serve old --partitioner=murmur2
ends_with old 1
logged old "partition 0: retention deleted offsets " || fail "the cause is not named"

step "an instance learns of misplaced keys from its peer"
client remake 4
: >peers
for name in one two; do
  start $name --peers=peers --time-field=time --partitioner=murmur2
done
list_peers one two
for name in one two; do eventually measures $name partition_serving 2; done
# murmur2 sends at least one of these keys to another partition, and only one instance reads them.
printf '%s\t{"time":1}\n' {a..h} | produce -p 0
for name in one two; do
  for key in {a..h}; do eventually gives "\"${key}1\"" "$pairs" $name /latest key="$key"; done
done
