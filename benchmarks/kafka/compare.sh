#!/usr/bin/env bash
# Usage: compare.sh KAFKA_HOST
# Has Kafka Streams and rangeline mirror one topic in turn, in the current folder, which must be
# empty. CLASSPATH names the Java programs.
set -euo pipefail
export LC_ALL=C

source "$(dirname "$0")/../../tests/kafka/harness.sh"

# Usage: said NAME WORD. Prints what follows that word in the log.
said() { sed -n "s/^$2 //p" "$1.log"; }

# Usage: await NAME WORD
await() {
  local deadline=$((SECONDS + 150))
  until grep -q "^$2" "$1.log"; do
    ! has_ended "$1" && ((SECONDS < deadline)) || fail "$1 never said: $2"
    sleep 0.01
  done
}

# Usage: measure NAME COMMAND... Adds a line of four figures to the file `figures`.
measure() {
  local run memory killed serving
  for run in first again; do
    : >"$1.log"
    "${@:2}" "$brokers" $run >>"$1.log" 2>&1 &
    pid[$1]=$!
    await "$1" cpu_seconds
    serving=$EPOCHREALTIME
    await "$1" done
    [[ $(said "$1" answer) == "$(said fill answer)" ]] || fail "$1 has the wrong rows"
    if [[ $run == first ]]; then
      memory=$(awk '/^VmHWM/ { print $2 / 1024 }' "/proc/${pid[$1]}/status")
      echo -n "$(said "$1" cpu_seconds) $(said "$1" range_microseconds) $memory " >>figures
      sleep 6 # Kafka Streams commits, and so has nothing to read again.
      killed=$EPOCHREALTIME
    fi
    stop "$1" KILL 137 2>/dev/null
  done
  awk "BEGIN { print $serving - $killed }" >>figures
}

java -Xmx512m Broker prices 1 >broker.log 2>&1 &
pid[broker]=$!
await broker '127\.0\.0\.1:'
brokers=$(grep '^127\.0\.0\.1:' broker.log)
java Rival "$brokers" fill >fill.log

measure streams java -XX:+UseSerialGC -Xmx256m Rival
measure rangeline "$1"

awk 'NR == 1 { split($0, theirs) } NR == 2 {
  split("CPU time to catch up, in s|A range of 100 keys, median µs|Peak resident MiB|From a kill to serving, in s", names, "|")
  print "| | Kafka Streams | rangeline | Ratio |\n|---|---|---|---|"
  for (n = 1; n <= 4; n++) printf "| %s | %.1f | %.1f | %.1f× |\n", names[n], theirs[n], $n, theirs[n] / $n
}' figures
