#!/usr/bin/env bash
# Usage: broker_cases.sh PROGRAM_FOLDER
# Runs the Kafka service through what only a real broker does, in the current folder, which must be
# empty.
set -euo pipefail
export LC_ALL=C

bin=$1
here=$(cd "$(dirname "$0")" && pwd)
source "$here/harness.sh"

# Usage: records TIME KEY...
records() { printf "%s\t{\"time\":$1}\n" "${@:2}"; }
has_history() { eventually gives "\"$2\"" "$pairs" "$1" /history; }
has_no_lag() { [[ $(client lag "group$groups") == 0 ]]; }

start_broker

step "Java's producer places keys as murmur2 does"
records 1 a b c d é key-with-a-longer-name | client send
serve one --partitioner=murmur2
all="a1 b1 c1 d1 key-with-a-longer-name1 é1"
has_history one "$all"
expect_metric one partition_misplaced_total 0
expect '"é1"' "$pairs" one /latest key=é

step "a committed transaction counts once, an aborted one never, and the lag falls to zero"
records 2 a b | client abort
records 3 a | client commit
records 4 b c | client abort
all=${all/a1/a1 a3}
has_history one "$all"
eventually has_no_lag

step "it goes on after a restart of the broker, and after one of its own"
stop broker TERM 143
start_broker
records 5 d | client send
all=${all/d1/d1 d5}
has_history one "$all"
stop one KILL 137
serve one --partitioner=murmur2
has_history one "$all"
expect_metric one partition_consumed_total 0
! logged one "reads the topic again" || fail "a plain restart was audited"
stop one TERM 0

step "a topic that was made anew is refused, also once it has grown past the position"
client remake 1
records 1 a b | produce
for name in away audited frozen; do serve $name; done
for name in away audited frozen; do has_history $name "a1 b1"; done
eventually has_no_lag
for name in away audited; do stop $name TERM 0; done
kill -STOP "${pid[frozen]}"
client remake 1
records 2 a b c d | produce
kill -CONT "${pid[frozen]}"
serve away
for name in away frozen; do
  ends_with $name 1
  logged $name "offset 1 is not the record that the mirror read" || fail "$name names no cause"
done
# Here the offset of the mirror's last record is a transaction's marker.
client remake 1
records 3 a | client commit
records 3 b c | produce
serve audited
ends_with audited 1
logged audited "at offset 1 is gone, so the topic is new" || fail "no cause is named"
# A compacted topic may have lost that record, so its others decide.
client remake 1 cleanup.policy=compact
records 3 a | client commit
records 3 b c | produce
serve audited
ends_with audited 1
logged audited "lacks most of the records" || fail "the audit names no cause"

step "retention of a compacted topic erases no key"
client remake 1 cleanup.policy=compact,delete
records 1 a b | produce
serve aged
has_history aged "a1 b1"
eventually has_no_lag
stop aged TERM 0
client expire 0
serve aged
eventually gives '"a1 b1"' "$pairs" aged /latest
stop aged TERM 0

step "a key stays deleted though its tombstone expired while the instance was away"
client remake 1 cleanup.policy=compact delete.retention.ms=100 segment.ms=100 \
  min.cleanable.dirty.ratio=0
records 1 a b c | produce
# The last record that one of them reads stays in the topic, and that of the other does not.
serve kept
has_history kept "a1 b1 c1"
stop kept TERM 0
records 1 d | produce
serve gone
has_history gone "a1 b1 c1 d1"
stop gone TERM 0
printf '%s\t\n' a d | produce -Z
has_forgotten() {
  records 2 z | produce
  ! timeout 60 kcat -q -F /dev/null -b "$brokers" -C -t quakes -e -f '%k\n' | grep -x '[ad]' >/dev/null
}
eventually has_forgotten
for name in kept gone; do
  serve $name
  eventually measures $name partition_serving 1
  expect '"b1 c1 z2"' "$pairs" $name /latest
  expect '"a1 b1 c1"' "$pairs" $name /history keyTo=c
  logged $name "keys that the topic no longer has" || fail "$name has seen the tombstones"
done
step "passed"
