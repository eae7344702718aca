// A service that mirrors a Kafka topic and answers queries about it; see docs/kafka.md.

#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "api.hpp"
#include "consumer.hpp"
#include "errors.hpp"
#include "http_server.hpp"
#include "log.hpp"
#include "options.hpp"
#include "peers.hpp"
#include "placement.hpp"
#include "table.hpp"

namespace kafka_mirror {
namespace {

std::atomic<bool> stopWasAsked = false;

void logWarning(const rl::LogLine& line) {
  if (line.level == rl::LogLevel::kWarning) log("{}: {}", line.logCorr, line.message);
}

Gateway gatewayOver(const Partitions& partitions, const Options& options,
                    const std::shared_ptr<MisplacedKeys>& misplaced) {
  // A portion that waits for a peer holds a thread, and no core.
  constexpr std::size_t kThreads = 64;
  const auto count = static_cast<std::int32_t>(partitions.size());
  Gateway gateway =
      Gateway::create(options.topic, lookupPartitioner(partitionerOf(options, count), misplaced),
                      rl::GatewayOptions{.threads = kThreads, .log = logWarning})
          .value();
  for (std::int32_t number = 0; number < count; ++number) {
    check(gateway.attach(fmt::format("local/{}", number), rl::Purview().withPartition(number),
                         partitions[number]));
  }
  return gateway;
}

void serve(const Options& options) {
  std::filesystem::create_directories(options.data);
  const auto misplaced = std::make_shared<MisplacedKeys>();
  Consumer consumer(options, misplaced);
  const Partitions& partitions = consumer.partitions();
  const rl::ExecutorOptions limits{.maxQueriesPerSecond = options.maxQueriesPerSecond,
                                   .log = logWarning};
  const Api api{rl::QueryExecutor::create(limits).value(),
                gatewayOver(partitions, options, misplaced), options, partitions};

  std::optional<Peers> peers;
  if (!options.peers.empty()) peers.emplace(options, api.gateway, partitions, misplaced);
  constexpr std::size_t kQueryThreads = 32;
  const HttpServer server(options.listen, kQueryThreads,
                          [&](httplib::Server& http) { api.addRoutes(http); });
  log("serving queries at {}", server.address().text());

  for (const int stop : {SIGINT, SIGTERM}) std::signal(stop, [](int) { stopWasAsked = true; });
  consumer.run(stopWasAsked);
}

}  // namespace
}  // namespace kafka_mirror

int main(int argc, char** argv) {
  namespace km = kafka_mirror;
  if (argc == 2 && std::string_view(argv[1]) == "--help") {
    std::fputs(km::kUsage, stdout);
    return 0;
  }
  try {
    km::serve(km::Options::parse(std::span(argv + 1, argv + argc)));
    return 0;
  } catch (const km::Failure& failure) {
    fmt::print(stderr, "kafka_mirror: {}\n", km::messageOf(failure.status()));
  } catch (const std::exception& error) {
    fmt::print(stderr, "kafka_mirror: {}\n", error.what());
  }
  return 1;
}
