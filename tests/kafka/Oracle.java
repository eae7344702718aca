import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.kstream.KGroupedStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.Suppressed;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.query.MultiVersionedKeyQuery;
import org.apache.kafka.streams.query.PositionBound;
import org.apache.kafka.streams.query.Query;
import org.apache.kafka.streams.query.QueryConfig;
import org.apache.kafka.streams.query.RangeQuery;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.state.VersionedRecord;

/**
 * Runs scripts through Kafka Streams: those of the standard input, and then the seeded ones. It
 * prints each command, a tab and the answer, for oracle.cpp to compare with rangeline's.
 *
 * <p>A script starts with what it builds: `table STORE`, `bytes STORE`, `versioned RETENTION`,
 * `groups`, `hopping SIZE ADVANCE GRACE EMIT` or `sessions GAP GRACE EMIT`. Keys, values and times
 * are integers, and windows and groups add up the values.
 */
public final class Oracle {
  private TopologyTestDriver driver;
  private String topic;
  private int scripts;
  /** By key, start and end. */
  private final Map<long[], Integer> totals = new TreeMap<>(Arrays::compare);

  public static void main(String[] arguments) {
    List<String> lines = new ArrayList<>(
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).lines()
            .filter(line -> !line.isBlank() && !line.startsWith("#")).toList());
    lines.addAll(Scripts.seeded());
    Oracle oracle = new Oracle();
    for (String line : lines) {
      System.out.println(line + "\t" + String.join(" ", oracle.run(line.split(" "))));
    }
    oracle.driver.close();
  }

  private List<String> run(String[] words) {
    List<String> answer = new ArrayList<>();
    switch (words[0]) {
      case "table", "bytes", "versioned", "groups", "hopping", "sessions" -> build(words);
      case "topic" -> topic = words[1];
      case "put", "add" -> send(number(words[1]), number(words[2]), words[3]);
      case "correct" -> send(number(words[1]), number(words[3]), words[4]);
      case "wait" -> driver.advanceWallClockTime(millis(words[1]));
      case "trim" -> { } // Its retention follows the stream's time.
      case "key" -> driver
          .createInputTopic(topic, Serdes.Bytes().serializer(), Serdes.Integer().serializer())
          .pipeInput(bytes(words[1]), 0);
      case "prefix" -> scanPrefix(bytes(words[1]), answer);
      case "range" -> {
        RangeQuery<Integer, Integer> range =
            RangeQuery.withRange(number(words[1]), number(words[2]));
        try (var rows = ask(words[3].equals("up") ? range : range.withDescendingKeys())) {
          rows.forEachRemaining(row -> answer.add(row.key + "=" + row.value));
        }
      }
      case "get", "asof" -> {
        var store = driver.<Integer, Integer>getVersionedKeyValueStore("store");
        VersionedRecord<Integer> found = words[0].equals("get")
            ? store.get(number(words[1])) : store.get(number(words[1]), number(words[2]));
        answer.add(found == null ? "" : found.value().toString());
      }
      case "versions" -> {
        try (var versions = ask(MultiVersionedKeyQuery.<Integer, Integer>withKey(number(words[1]))
            .fromTime(instant(words[2])).toTime(instant(words[3])).withAscendingTimestamps())) {
          versions.forEachRemaining(version -> answer.add("%d[%d,%s]".formatted(
              version.value(), version.timestamp(), version.validTo().orElse(null))));
        }
      }
      case "totals" -> totals.forEach((window, total) ->
          answer.add("%d[%d,%d]=%d".formatted(window[0], window[1], window[2], total)));
      case "all-groups", "live-groups" -> totals.forEach((group, total) -> {
        if (total != 0 || words[0].equals("all-groups")) {
          answer.add(group[0] + "=" + total);
        }
      });
      case "murmur2", "crc32" -> answer.add(Integer.toString(BuiltInPartitioner.partitionForKey(
          words[1].getBytes(StandardCharsets.UTF_8), number(words[2]))));
      default -> throw new IllegalArgumentException(words[0]);
    }
    return answer;
  }

  private void build(String[] words) {
    if (driver != null) {
      driver.close();
    }
    totals.clear();
    topic = "in";
    StreamsBuilder builder = new StreamsBuilder();
    switch (words[0]) {
      case "table" -> builder.table("in", Materialized.as(storeOf(words[1])));
      case "bytes" -> builder.table("in", Consumed.with(Serdes.Bytes(), Serdes.Integer()),
          Materialized.as(storeOf(words[1])));
      case "versioned" -> builder.table("in",
          Materialized.as(Stores.persistentVersionedKeyValueStore("store", millis(words[1]))));
      case "groups" -> builder.<Integer, Integer>table("in")
          .groupBy((key, value) -> KeyValue.pair(value % 3, value))
          .reduce(Integer::sum, (total, value) -> total - value)
          .toStream().foreach((group, total) -> totals.put(new long[] {group}, total));
      default -> windowed(builder.stream(List.of("in", "other"),
              Consumed.with(Serdes.Integer(), Serdes.Integer())).groupByKey(), words)
          .toStream().foreach((key, total) -> totals.compute(
              new long[] {key.key(), key.window().start(), key.window().end()},
              (window, before) -> total));
    }
    Properties settings = new Properties();
    settings.put("application.id", "script" + scripts++);
    settings.put("state.dir", Path.of("state").toAbsolutePath().toString());
    settings.put("default.key.serde", Serdes.IntegerSerde.class);
    settings.put("default.value.serde", Serdes.IntegerSerde.class);
    settings.put("statestore.cache.max.bytes", 0);
    // Otherwise it looks for closed windows only once in each second of the wall clock.
    settings.put("__emit.interval.ms.kstreams.windowed.aggregation__", 0L);
    driver = new TopologyTestDriver(builder.build(), settings);
  }

  /**
   * Every window of Kafka's has a grace, so `none` is zero. The store keeps every window, unless
   * EMIT ends in `-default`.
   */
  private static KTable<Windowed<Integer>, Integer> windowed(
      KGroupedStream<Integer, Integer> records, String[] words) {
    String emit = words[words.length - 1];
    Duration grace = millis(words[words.length - 2].replace("none", "0"));
    EmitStrategy strategy =
        emit.startsWith("final") ? EmitStrategy.onWindowClose() : EmitStrategy.onWindowUpdate();
    KTable<Windowed<Integer>, Integer> sums = words[0].equals("hopping")
        ? records.windowedBy(TimeWindows.ofSizeAndGrace(millis(words[1]), grace)
            .advanceBy(millis(words[2]))).emitStrategy(strategy).reduce(Integer::sum, kept(emit))
        : records.windowedBy(SessionWindows.ofInactivityGapAndGrace(millis(words[1]), grace))
            .emitStrategy(strategy).reduce(Integer::sum, kept(emit));
    return emit.equals("suppressed")
        ? sums.suppress(Suppressed.untilWindowCloses(Suppressed.BufferConfig.unbounded())) : sums;
  }

  private static <S extends StateStore> Materialized<Integer, Integer, S> kept(String emit) {
    Materialized<Integer, Integer, S> store = Materialized.with(Serdes.Integer(), Serdes.Integer());
    return emit.endsWith("-default") ? store : store.withRetention(Duration.ofDays(1));
  }

  private static KeyValueBytesStoreSupplier storeOf(String kind) {
    return kind.equals("memory")
        ? Stores.inMemoryKeyValueStore("store") : Stores.persistentTimestampedKeyValueStore("store");
  }

  private void send(Integer key, Integer value, String time) {
    var serializer = Serdes.Integer().serializer();
    driver.createInputTopic(topic, serializer, serializer).pipeInput(key, value, instant(time));
  }

  private void scanPrefix(Bytes prefix, List<String> answer) {
    var store = driver.<Bytes, Integer>getKeyValueStore("store");
    try (var rows = store.prefixScan(prefix, Serdes.Bytes().serializer())) {
      rows.forEachRemaining(row -> answer.add(HexFormat.of().formatHex(row.key.get())));
    } catch (IndexOutOfBoundsException error) {
      answer.add("throws");
    }
  }

  private <R> R ask(Query<R> query) {
    return driver.getAllStateStores().get("store")
        .query(query, PositionBound.unbounded(), new QueryConfig(false)).getResult();
  }

  private static Integer number(String word) {
    return word.equals("null") ? null : Integer.valueOf(word);
  }

  private static Duration millis(String word) {
    return Duration.ofMillis(Long.parseLong(word));
  }

  private static Instant instant(String word) {
    return Instant.ofEpochMilli(Long.parseLong(word));
  }

  private static Bytes bytes(String hex) {
    return Bytes.wrap(HexFormat.of().parseHex(hex));
  }
}
