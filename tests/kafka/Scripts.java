import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** The seeded scripts of {@link Oracle}. They keep clear of the deliberate differences. */
final class Scripts {
  private final List<String> lines = new ArrayList<>();
  private Random random;

  static List<String> seeded() {
    Scripts scripts = new Scripts();
    int seeds = Integer.parseInt(System.getenv().getOrDefault("RANGELINE_SEEDS", "4"));
    for (int seed = 0; seed < seeds; ++seed) {
      scripts.random = new Random(seed * 7919L);
      scripts.table(seed % 2 == 0 ? "rocksdb" : "memory");
      scripts.versioned();
      scripts.groups();
      for (String emit : List.of("updates", "final")) {
        int size = 4 + scripts.below(8);
        scripts.windows("hopping " + size + " " + size, emit);
        scripts.windows("hopping " + size + " " + (1 + scripts.below(size)), emit);
        scripts.windows("sessions " + (1 + scripts.below(5)), emit);
      }
    }
    return scripts.lines;
  }

  private void table(String store) {
    add("table", store);
    for (int step = 0; step < 100; ++step) {
      add("put", 10 * below(40), valueOrNull(), step);
      add("range", bound(), bound(), random.nextBoolean() ? "up" : "down");
      add("murmur2", Long.toString(random.nextLong() >>> below(64), 36), 1 + below(100));
    }
  }

  private void versioned() {
    add("versioned", 1_000_000);
    for (int step = 0; step < 100; ++step) {
      add("put", below(3), valueOrNull(), below(60));
      add("get", below(3));
      add("asof", below(3), below(60));
      int from = below(60);
      add("versions", below(3), from, from + below(20));
    }
  }

  private void groups() {
    add("groups");
    for (int step = 0; step < 100; ++step) {
      add("put", below(6), valueOrNull(), step);
      add("live-groups");
    }
  }

  /** Time moves on, and a third of the records come late, some of them past the grace. */
  private void windows(String shape, String emit) {
    int grace = below(3) == 0 ? 0 : below(10);
    add(shape, grace, emit);
    int gap = Integer.parseInt(shape.split(" ")[1]);
    boolean hasFinalSessions = shape.startsWith("sessions") && emit.equals("final");
    List<int[]> sent = new ArrayList<>();
    int now = 100;
    for (int step = 0; step < 100; ++step) {
      now += below(3);
      int key = below(3);
      int time = now - (below(3) == 0 ? below(25) : 0);
      int closed = now - grace - gap;
      if (hasFinalSessions && sent.stream().anyMatch(
          near -> near[0] == key && near[1] < closed && Math.abs(near[1] - time) <= gap)) {
        continue;
      }
      sent.add(new int[] {key, time});
      add("add", key, 1 + below(9), time);
      add("totals");
    }
  }

  private int below(int limit) {
    return random.nextInt(limit);
  }

  private Integer bound() {
    return below(3) == 0 ? null : 5 * below(82);
  }

  private Integer valueOrNull() {
    return below(4) == 0 ? null : 1 + below(99);
  }

  private void add(Object... words) {
    lines.add(String.join(" ", Arrays.stream(words).map(String::valueOf).toList()));
  }
}
