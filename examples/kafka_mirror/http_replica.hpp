#pragma once

#include <httplib.h>

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "options.hpp"
#include "partition.hpp"

// Both ends of the gateway's transport between instances.
//
//     GET  /status?topic=T               a line of base64 for each partition's `ReplicaStatus`
//     POST /portion?topic=T&partition=N  a `PortionRequest`, answered with a `PartialResult`
//
// A status has the header `Misplaced-Keys` once the instance has found any in its own partitions.

namespace kafka_mirror {

/// A replica for each partition of the instance at `address`, by number. They share one heartbeat,
/// which lasts as long as any of them.
std::vector<std::shared_ptr<rl::Replica>> httpReplicas(
    const Address& address, const std::string& topic, std::size_t partitions,
    const std::shared_ptr<MisplacedKeys>& misplaced);

/// Answers the other instances' HTTP replicas.
void addReplicaRoutes(httplib::Server& server, const std::string& topic,
                      const Partitions& partitions,
                      const std::shared_ptr<MisplacedKeys>& misplaced);

}  // namespace kafka_mirror
