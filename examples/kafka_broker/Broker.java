import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;

/**
 * Runs Apache Kafka as one process on loopback until it is stopped, and prints its address. Its
 * records and ports are kept in the folder `broker`, so a second run is a restart.
 */
public final class Broker {
  public static void main(String[] arguments) throws Exception {
    if (arguments.length != 2 || !arguments[1].matches("[1-9][0-9]{0,2}")) {
      System.err.println("give a topic and from 1 to 999 partitions, as in: kafka_broker prices 4");
      System.exit(2);
    }
    Path file = Path.of("broker", "server.properties").toAbsolutePath();
    if (!Files.exists(file)) {
      format(file);
    }
    Properties settings = new Properties();
    try (var in = Files.newInputStream(file)) {
      settings.load(in);
    }
    KafkaRaftServer server = new KafkaRaftServer(KafkaConfig.fromProps(settings), Time.SYSTEM);
    server.startup();
    Runtime.getRuntime().addShutdownHook(new Thread(server::shutdown));

    String address = settings.getProperty("advertised.listeners").replace("PLAINTEXT://", "");
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", address))) {
      if (!admin.listTopics().names().get().contains(arguments[0])) {
        NewTopic topic = new NewTopic(arguments[0], Integer.parseInt(arguments[1]), (short) 1);
        admin.createTopics(List.of(topic)).all().get();
      }
    }
    System.out.println(address);
    server.awaitShutdown();
  }

  private static void format(Path file) throws IOException {
    Files.createDirectories(file.getParent());
    try (ServerSocket clients = freePort(); ServerSocket controller = freePort()) {
      Files.writeString(file, """
          process.roles=broker,controller
          node.id=1
          listeners=PLAINTEXT://127.0.0.1:%1$d,CONTROLLER://127.0.0.1:%2$d
          advertised.listeners=PLAINTEXT://127.0.0.1:%1$d
          controller.listener.names=CONTROLLER
          controller.quorum.voters=1@127.0.0.1:%2$d
          log.dirs=broker/log
          auto.create.topics.enable=false
          # One machine has one copy of each topic.
          offsets.topic.replication.factor=1
          offsets.topic.num.partitions=1
          transaction.state.log.replication.factor=1
          transaction.state.log.min.isr=1
          transaction.state.log.num.partitions=1
          # Short waits.
          group.initial.rebalance.delay.ms=0
          group.min.session.timeout.ms=1000
          log.cleaner.backoff.ms=200
          log.cleaner.dedupe.buffer.size=16777216
          """.formatted(clients.getLocalPort(), controller.getLocalPort()));
    }
    String[] command = {"format", "--cluster-id=" + Uuid.randomUuid(), "--config=" + file};
    StorageTool.execute(command, new PrintStream(PrintStream.nullOutputStream()));
  }

  private static ServerSocket freePort() throws IOException {
    return new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
  }
}
