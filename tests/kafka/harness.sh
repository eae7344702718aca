# Starts, asks and stops the processes of these tests. $bin is the folder of the programs. All of
# them listen on loopback, on ports that the system chooses.

declare -A pid=() queries_at=() peers_at=()

fail() {
  echo "FAILED: $*" >&2
  tail -n 25 ./*.log >&2
  [[ ! -f answer ]] || head -c 1000 answer >&2
  exit 1
}

kill_the_rest() {
  local each
  for each in "${pid[@]}"; do kill -KILL "$each" 2>/dev/null || true; done
  wait 2>/dev/null
}
trap kill_the_rest EXIT

step() { echo "[${SECONDS}s] $*"; }

# Usage: eventually COMMAND...
eventually() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline)) || fail "still not so after 60 s: $*"
    sleep 0.1
  done
}

# Usage: logged NAME TEXT
logged() { grep -qF -e "$2" "$1.log"; }

# These short runs start sooner without Java's second compiler.
java=(java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx512m)

# Sets $brokers, which has the topic `quakes` with 4 partitions. A second call is a restart.
start_broker() {
  : >broker.log
  "${java[@]}" Broker quakes 4 >>broker.log 2>&1 &
  pid[broker]=$!
  eventually grep -q '^127\.0\.0\.1:' broker.log
  brokers=$(grep '^127\.0\.0\.1:' broker.log)
}

# Usage: client COMMAND [ARGUMENT...]; see Client.java.
client() { timeout 60 "${java[@]}" Client "$brokers" "$@"; }

# Usage: produce [KCAT_OPTION...]. Sends each KEY<tab>VALUE line of the standard input.
produce() {
  timeout 60 kcat -q -F /dev/null -b "$brokers" -P -t quakes -K $'\t' \
    -X partitioner=murmur2_random -X enable.idempotence=true "$@"
}

# Usage: will_not_start TEXT OPTION...
will_not_start() {
  if timeout 60 "$bin/kafka_mirror" "${@:2}" 2>refused.log; then fail "started with: ${*:2}"; fi
  logged refused "$1" || fail "does not say: $1"
}


printf '%s\n' '# Short waits.' 'session.timeout.ms = 5000' heartbeat.interval.ms=200 \
  fetch.wait.max.ms=50 reconnect.backoff.max.ms=500 >kafka.properties

# Usage: start NAME [OPTION...]. Its mirrors are in data/NAME.
start() {
  : >"$1.log"
  # The members of a group then sort by name, and so get the same partitions each time.
  echo "client.id=$1" | cat kafka.properties - >"$1.properties"
  "$bin/kafka_mirror" --brokers="$brokers" --topic=quakes --kafka-config="$1.properties" \
    --data="data/$1" --listen=127.0.0.1:0 --peer-listen=127.0.0.1:0 "${@:2}" 2>>"$1.log" &
  pid[$1]=$!
  eventually logged "$1" "serving queries at"
  queries_at[$1]=$(sed -n 's/.*serving queries at //p' "$1.log")
  peers_at[$1]=$(sed -n 's/.*serving peers at //p' "$1.log")
}

# Usage: serve NAME [OPTION...]. Each start is a new group, which waits for no earlier member.
groups=0
serve() { start "$1" --group="group$((++groups))" --time-field=time "${@:2}"; }

# A jq filter that shows each row as its key and its time.
pairs='[.rows[] | .key + (.value.time | tostring)] | join(" ")'

has_ended() { ! kill -0 "${pid[$1]}" 2>/dev/null; }

# Usage: ends_with NAME EXIT_CODE
ends_with() {
  local code=0
  eventually has_ended "$1"
  wait "${pid[$1]}" || code=$?
  unset "pid[$1]"
  ((code == $2)) || fail "$1 ended with $code, not $2"
}

# Usage: stop NAME SIGNAL EXIT_CODE
stop() {
  kill "-$2" "${pid[$1]}"
  ends_with "$1" "$3"
}

# Usage: list_peers NAME...
list_peers() {
  local name
  for name; do echo "${peers_at[$name]}"; done >peers.new
  mv peers.new peers
}

# Usage: ask NAME PATH [PARAMETER=VALUE...]. Sets $status, and writes the file `answer`.
ask() {
  local each parameters=()
  for each in "${@:3}"; do parameters+=(--data-urlencode "$each"); done
  status=$(curl -q --silent --noproxy '*' --max-time 30 --get --output answer \
    --write-out '%{http_code}' "${parameters[@]}" "http://${queries_at[$1]}$2") ||
    fail "no answer: $*"
}

# Usage: gives JSON JQ_FILTER NAME PATH [PARAMETER=VALUE...]
gives() {
  ask "${@:3}"
  [[ $status == 200 && $(jq -c "$2" answer) == "$1" ]]
}
expect() { gives "$@" || fail "not $1, with status $status: ${*:2}"; }

# Usage: refuses STATUS TEXT NAME PATH [PARAMETER=VALUE...]
refuses() {
  ask "${@:3}"
  [[ $status == "$1" && $(jq -r .error answer) == *"$2"* ]]
}
expect_refusal() { refuses "$@" || fail "status $status, not: $*"; }

# Usage: metric NAME SAMPLE_PREFIX. Prints the sum of those samples.
metric() {
  ask "$1" /metrics
  awk -v prefix="rangeline_$2" 'index($1, prefix) == 1 { sum += $2; found = 1 }
    END { print found ? sum : "missing" }' answer
}
# Usage: measures NAME SAMPLE_PREFIX VALUE
measures() { [[ $(metric "$1" "$2") == "$3" ]]; }
expect_metric() { measures "$@" || fail "$2 of $1 is $(metric "$1" "$2"), not $3"; }
