#include "peers.hpp"

#include <chrono>
#include <cstdint>
#include <map>
#include <utility>

#include "errors.hpp"
#include "http_replica.hpp"
#include "log.hpp"
#include "repeat.hpp"

namespace kafka_mirror {
namespace {

/// More than one peer's gateway can occupy, so that heartbeats do not wait behind its portions.
constexpr std::size_t kPeerThreads = 128;

std::string processorName(const std::string& peer, std::size_t partition) {
  return fmt::format("{}/{}", peer, partition);
}

}  // namespace

Peers::Peers(Options options, Gateway gateway, const Partitions& partitions,
             std::shared_ptr<MisplacedKeys> misplaced)
    : options_(std::move(options)),
      gateway_(std::move(gateway)),
      partitions_(partitions.size()),
      misplaced_(std::move(misplaced)),
      server_(options_.peerListen, kPeerThreads, [&](httplib::Server& server) {
        addReplicaRoutes(server, options_.topic, partitions, misplaced_);
      }) {
  readFile();
  log("serving peers at {}", server_.address().text());
  watcher_ = repeat(std::chrono::milliseconds(500), [this] { readFileOrLog(); });
}

void Peers::readFile() {
  std::map<std::string, Address> listed;
  for (const std::string& line : readSettings(options_.peers)) {
    const Address address = Address::parse("a line of --peers", line);
    listed[address.text()] = address;
  }
  listed.erase(server_.address().text());

  for (const std::string& peer : std::set(attached_)) {
    if (!listed.contains(peer)) detach(peer);
  }
  for (const auto& [peer, address] : listed) {
    if (!attached_.contains(peer)) attach(address);
  }
}

void Peers::readFileOrLog() {
  try {
    readFile();
    lastError_.clear();
  } catch (const Failure& failure) {
    const std::string error = messageOf(failure.status());
    if (std::exchange(lastError_, error) != error) log("keeping the same peers: {}", error);
  }
}

/// A peer is a replica of every partition, and is alive for those that it serves. As a standby it
/// comes after this instance's own mirrors, even if it is this instance under another name.
void Peers::attach(const Address& peer) {
  const auto replicas = httpReplicas(peer, options_.topic, partitions_, misplaced_);
  for (std::size_t number = 0; number < partitions_; ++number) {
    check(gateway_.attach(processorName(peer.text(), number),
                          rl::Purview().withPartition(static_cast<std::int32_t>(number)),
                          replicas[number], rl::Role::kStandby));
  }
  attached_.insert(peer.text());
}

void Peers::detach(const std::string& peer) {
  for (std::size_t number = 0; number < partitions_; ++number)
    check(gateway_.detach(processorName(peer, number)));
  attached_.erase(peer);
  log("peer {}: it is no longer listed", peer);
}

}  // namespace kafka_mirror
