import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Usage: Client BROKERS COMMAND [ARGUMENT...]. Works on the topic `quakes` with Java's clients.
 *
 * <ul>
 *   <li>remake PARTITIONS [NAME=VALUE...] deletes the topic and makes it again.
 *   <li>send, commit and abort produce the KEY TAB VALUE lines of the standard input.
 *   <li>expire PARTITION deletes all its records, as retention would.
 *   <li>lag GROUP prints the group's lag, or nothing if it has committed no offset.
 * </ul>
 */
public final class Client {
  private static final String TOPIC = "quakes";

  public static void main(String[] arguments) throws Exception {
    Map<String, Object> settings = new HashMap<>(Map.of("bootstrap.servers", arguments[0]));
    String[] rest = Arrays.copyOfRange(arguments, 2, arguments.length);
    if (rest.length == 0) {
      produce(settings, arguments[1]);
      return;
    }
    try (Admin admin = Admin.create(settings)) {
      switch (arguments[1]) {
        case "remake" -> remake(admin, rest);
        case "expire" -> admin.deleteRecords(Map.of(
            new TopicPartition(TOPIC, Integer.parseInt(rest[0])),
            RecordsToDelete.beforeOffset(-1))).all().get();
        case "lag" -> printLag(admin, rest[0]);
        default -> throw new IllegalArgumentException(arguments[1]);
      }
    }
  }

  private static void produce(Map<String, Object> settings, String how) {
    boolean isTransaction = !how.equals("send");
    if (isTransaction) {
      settings.put("transactional.id", "client");
    }
    StringSerializer text = new StringSerializer();
    try (var producer = new KafkaProducer<>(settings, text, text)) {
      if (isTransaction) {
        producer.initTransactions();
        producer.beginTransaction();
      }
      new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).lines()
          .map(line -> line.split("\t"))
          .forEach(parts -> producer.send(new ProducerRecord<>(TOPIC, parts[0], parts[1])));
      producer.flush();
      if (how.equals("commit")) {
        producer.commitTransaction();
      } else if (isTransaction) {
        producer.abortTransaction();
      }
    }
  }

  private static void remake(Admin admin, String[] arguments) throws Exception {
    Map<String, String> configs = new HashMap<>();
    Arrays.stream(arguments).skip(1).map(pair -> pair.split("="))
        .forEach(pair -> configs.put(pair[0], pair[1]));
    NewTopic topic = new NewTopic(TOPIC, Integer.parseInt(arguments[0]), (short) 1);
    admin.deleteTopics(List.of(TOPIC)).all().get();
    admin.createTopics(List.of(topic.configs(configs))).all().get();
  }

  private static void printLag(Admin admin, String group) throws Exception {
    var committed = admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get();
    long lag = 0;
    for (var entry : committed.entrySet()) {
      var ends = admin.listOffsets(Map.of(entry.getKey(), OffsetSpec.latest()));
      lag += ends.partitionResult(entry.getKey()).get().offset() - entry.getValue().offset();
    }
    System.out.println(committed.isEmpty() ? "" : lag);
  }
}
