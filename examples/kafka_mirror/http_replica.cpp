#include "http_replica.hpp"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>

#include <chrono>
#include <mutex>
#include <thread>
#include <utility>

#include "errors.hpp"
#include "log.hpp"
#include "repeat.hpp"

namespace kafka_mirror {
namespace {

constexpr const char* kBytesType = "application/octet-stream";
constexpr const char* kMisplacedHeader = "Misplaced-Keys";
constexpr std::chrono::milliseconds kHeartbeatPause{250};
constexpr absl::Duration kHeartbeatTimeout = absl::Seconds(2);

/// Another instance, and what it last said of its partitions. Thread-safe.
class Peer {
 public:
  Peer(Address address, std::string topic, std::size_t partitions,
       std::shared_ptr<MisplacedKeys> misplaced)
      : address_(std::move(address)),
        topic_(std::move(topic)),
        misplaced_(std::move(misplaced)),
        heard_(partitions, {.isAlive = false, .whyDown = "it has not answered yet"}),
        heartbeat_(repeat(kHeartbeatPause, [this] { listen(); })) {}

  rl::ReplicaStatus status(std::size_t partition) const {
    const std::lock_guard lock(mutex_);
    return heard_[partition];
  }

  absl::StatusOr<rl::PartialResult> execute(std::size_t partition,
                                            const rl::PortionRequest& request) const try {
    const std::string path = fmt::format("/portion?topic={}&partition={}", topic_, partition);
    return rl::PartialResult::decode(
        bodyOf(connect(request.timeout()).Post(path, request.encode().value(), kBytesType)));
  } catch (const Failure& failure) {
    return failure.status();
  }

 private:
  /// A connection that was kept open would hold one of the peer's threads.
  httplib::Client connect(absl::Duration timeout) const {
    httplib::Client client(address_.host, address_.port);
    client.set_tcp_nodelay(true);
    client.set_connection_timeout(absl::ToChronoMilliseconds(timeout));
    client.set_read_timeout(absl::ToChronoMilliseconds(timeout));
    client.set_write_timeout(absl::ToChronoMilliseconds(timeout));
    return client;
  }

  static std::string bodyOf(httplib::Result result) {
    if (!result) fail("it does not answer ({})", httplib::to_string(result.error()));
    if (result->status != 200) fail("it answers {}: {}", result->status, shown(result->body));
    return std::move(result->body);
  }

  std::vector<rl::ReplicaStatus> askStatus() const {
    httplib::Result result = connect(kHeartbeatTimeout).Get("/status?topic=" + topic_);
    if (result && result->has_header(kMisplacedHeader)) misplaced_->areAtPeer = true;
    const std::string body = bodyOf(std::move(result));
    std::vector<rl::ReplicaStatus> statuses;
    for (const absl::string_view line : absl::StrSplit(body, '\n', absl::SkipEmpty())) {
      std::string bytes;
      if (!absl::Base64Unescape(line, &bytes)) fail("it is no instance of this service");
      statuses.push_back(rl::ReplicaStatus::decode(bytes).value());
    }
    if (statuses.size() != heard_.size())
      fail("it knows {} partitions, not {}", statuses.size(), heard_.size());
    return statuses;
  }

  void listen() {
    std::string news = "it is up";
    try {
      std::vector<rl::ReplicaStatus> statuses = askStatus();
      const std::lock_guard lock(mutex_);
      heard_ = std::move(statuses);
    } catch (const Failure& failure) {
      news = messageOf(failure.status());
      const std::lock_guard lock(mutex_);
      for (rl::ReplicaStatus& last : heard_) {
        last.isAlive = false;
        last.whyDown = news;
      }
    }
    if (std::exchange(logged_, news) != news) log("peer {}: {}", address_.text(), news);
  }

  Address address_;
  std::string topic_;
  std::shared_ptr<MisplacedKeys> misplaced_;
  mutable std::mutex mutex_;
  std::vector<rl::ReplicaStatus> heard_;
  std::string logged_;
  std::jthread heartbeat_;
};

class HttpReplica final : public rl::Replica {
 public:
  HttpReplica(std::shared_ptr<const Peer> peer, std::size_t partition)
      : peer_(std::move(peer)), partition_(partition) {}

  rl::ReplicaStatus status() const override { return peer_->status(partition_); }
  absl::StatusOr<rl::PartialResult> execute(const rl::PortionRequest& request) override {
    return peer_->execute(partition_, request);
  }

 private:
  std::shared_ptr<const Peer> peer_;
  std::size_t partition_;
};

void checkTopic(const httplib::Request& request, const std::string& topic) {
  if (request.get_param_value("topic") != topic) reject("this instance mirrors {}", topic);
}

Partition& partitionAsked(const httplib::Request& request, const Partitions& partitions) {
  const std::string text = request.get_param_value("partition");
  std::size_t number = 0;
  if (!absl::SimpleAtoi(text, &number) || number >= partitions.size())
    reject("there is no partition {}", shown(text));
  return *partitions[number];
}

}  // namespace

std::vector<std::shared_ptr<rl::Replica>> httpReplicas(
    const Address& address, const std::string& topic, std::size_t partitions,
    const std::shared_ptr<MisplacedKeys>& misplaced) {
  const auto peer = std::make_shared<Peer>(address, topic, partitions, misplaced);
  std::vector<std::shared_ptr<rl::Replica>> replicas;
  replicas.reserve(partitions);
  for (std::size_t number = 0; number < partitions; ++number)
    replicas.push_back(std::make_shared<HttpReplica>(peer, number));
  return replicas;
}

void addReplicaRoutes(httplib::Server& server, const std::string& topic,
                      const Partitions& partitions,
                      const std::shared_ptr<MisplacedKeys>& misplaced) {
  server.Get("/status", [=](const httplib::Request& request, httplib::Response& response) {
    checkTopic(request, topic);
    std::string lines;
    for (const std::shared_ptr<Partition>& partition : partitions)
      lines += absl::Base64Escape(partition->status().encode()) + "\n";
    if (misplaced->areHere) response.set_header(kMisplacedHeader, "true");
    response.set_content(lines, kBytesType);
  });
  server.Post("/portion", [=](const httplib::Request& request, httplib::Response& response) {
    checkTopic(request, topic);
    Partition& partition = partitionAsked(request, partitions);
    const auto portion = rl::PortionRequest::decode(request.body).value();
    response.set_content(rl::PartialResult::encode(partition.execute(portion)), kBytesType);
  });
}

}  // namespace kafka_mirror
