import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.LongSerializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.query.KeyQuery;
import org.apache.kafka.streams.query.RangeQuery;
import org.apache.kafka.streams.query.StateQueryRequest;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.Options;

/**
 * Usage: Rival BROKERS fill|first|again
 *
 * <p>Fills the topic of compare.sh, or mirrors it in a table of Kafka Streams. host.cpp is the same
 * program on rangeline. A value is three 64-bit integers: a time, a price and a size.
 */
public final class Rival {
  private static final long FIRST_TIME = 1_700_000_000_000L;
  private static final int KEYS = 1_000_000;
  private static final int RECORDS = 5_000_000;
  private static final int WARMING_RECORDS = 1_000_000;

  public static void main(String[] arguments) throws Exception {
    String brokers = arguments[0];
    if (arguments[1].equals("fill")) {
      try (Admin admin = Admin.create(Map.of("bootstrap.servers", brokers))) {
        admin.createTopics(List.of(new NewTopic("warming", 1, (short) 1))).all().get();
      }
      fill(brokers, "warming", WARMING_RECORDS);
      System.out.println("answer " + fill(brokers, "prices", RECORDS));
      return;
    }
    boolean isFirst = arguments[1].equals("first");
    if (isFirst) {
      // The compiler's work is no part of the figures.
      try (KafkaStreams warming = catchUp(brokers, "warming", WARMING_RECORDS)) {
        medianRangeNanos(warming);
      }
    }
    var system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    long start = system.getProcessCpuTime();
    KafkaStreams streams = catchUp(brokers, "prices", RECORDS);
    digest(streams, RangeQuery.withRange(0L, 99L));
    System.out.println("cpu_seconds " + (system.getProcessCpuTime() - start) / 1e9);
    System.out.println("answer " + digest(streams, RangeQuery.withNoBounds()));
    if (isFirst) {
      medianRangeNanos(streams);
      System.out.println("range_microseconds " + medianRangeNanos(streams) / 1e3);
    }
    System.out.println("done");
  }

  /** Gives each key a record and then random ones more. Returns the digest of the last values. */
  private static long fill(String brokers, String topic, int records) {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", brokers, "linger.ms", 50, "batch.size", 262_144);
    Random random = new Random(1);
    long[] digests = new long[KEYS];
    try (var producer =
        new KafkaProducer<>(settings, new LongSerializer(), new ByteArraySerializer())) {
      for (int n = 0; n < records; ++n) {
        // The last record is of key 0, which so shows that a table has caught up.
        int key = n == records - 1 ? 0 : n < KEYS ? (int) (n * 7919L % KEYS) : random.nextInt(KEYS);
        byte[] value = ByteBuffer.allocate(24).putLong(FIRST_TIME + n)
            .putLong(random.nextInt(100_000)).putLong(random.nextInt(1000)).array();
        digests[key] = digestOf(key, value);
        producer.send(new ProducerRecord<>(topic, (long) key, value));
      }
    }
    return Arrays.stream(digests).sum();
  }

  private static long digestOf(long key, byte[] value) {
    ByteBuffer fields = ByteBuffer.wrap(value);
    return (key + 1) * (fields.getLong() + 3 * fields.getLong() + 5 * fields.getLong());
  }

  private static KafkaStreams catchUp(String brokers, String topic, int records) throws Exception {
    Properties settings = new Properties();
    settings.put("bootstrap.servers", brokers);
    settings.put("application.id", "rival-" + topic);
    settings.put("state.dir", "streams");
    // The topic is its own changelog, so nothing is written back to the broker.
    settings.put("topology.optimization", "all");
    // A restart takes its old place in the group, and waits for no timeout.
    settings.put("group.instance.id", "only");
    settings.put("commit.interval.ms", 5000);
    settings.put("max.poll.records", 10_000);
    settings.put("buffered.records.per.partition", 20_000);
    // Keys seldom come again soon, so the cache of records costs more than it saves.
    settings.put("statestore.cache.max.bytes", 0);
    settings.put("rocksdb.config.setter", Tuning.class);
    StreamsBuilder builder = new StreamsBuilder();
    builder.table(topic, Consumed.with(Serdes.Long(), Serdes.ByteArray()), Materialized.as("table"));
    KafkaStreams streams = new KafkaStreams(builder.build(settings), settings);
    streams.start();
    while (streams.state() != KafkaStreams.State.RUNNING || offsetOfKey0(streams) < records - 1) {
      Thread.sleep(20);
    }
    return streams;
  }

  private static long offsetOfKey0(KafkaStreams streams) {
    var found = streams.query(StateQueryRequest.inStore("table")
        .withQuery(KeyQuery.<Long, byte[]>withKey(0L))).getOnlyPartitionResult();
    return found == null ? -1 : ByteBuffer.wrap(found.getResult()).getLong() - FIRST_TIME;
  }

  private static long digest(KafkaStreams streams, RangeQuery<Long, byte[]> range) {
    long digest = 0;
    try (var rows = streams.query(StateQueryRequest.inStore("table").withQuery(range))
        .getOnlyPartitionResult().getResult()) {
      while (rows.hasNext()) {
        var row = rows.next();
        digest += digestOf(row.key, row.value);
      }
    }
    return digest;
  }

  private static long medianRangeNanos(KafkaStreams streams) {
    Random random = new Random(2);
    long[] nanos = new long[20_000];
    for (int n = 0; n < nanos.length; ++n) {
      long first = random.nextInt(KEYS - 100);
      long start = System.nanoTime();
      if (digest(streams, RangeQuery.withRange(first, first + 99)) == 0) {
        throw new IllegalStateException("wrong answer");
      }
      nanos[n] = System.nanoTime() - start;
    }
    Arrays.sort(nanos);
    return nanos[nanos.length / 2];
  }

  /** Larger memtables, which leave less to compact. */
  public static final class Tuning implements RocksDBConfigSetter {
    @Override
    public void setConfig(String store, Options options, Map<String, Object> settings) {
      options.setWriteBufferSize(64L << 20);
    }

    @Override
    public void close(String store, Options options) {}
  }
}
