#pragma once

#include <cstddef>
#include <memory>
#include <set>
#include <string>
#include <thread>

#include "http_server.hpp"
#include "options.hpp"
#include "partition.hpp"
#include "table.hpp"

namespace kafka_mirror {

/// This instance's part in a group of several. It answers the others, and keeps those that the file
/// `--peers` lists attached to the gateway, reading it again as it changes.
class Peers {
 public:
  Peers(Options options, Gateway gateway, const Partitions& partitions,
        std::shared_ptr<MisplacedKeys> misplaced);

 private:
  /// Attaches and detaches nothing unless the whole file is good.
  void readFile();
  void readFileOrLog();
  void attach(const Address& peer);
  void detach(const std::string& peer);

  Options options_;
  Gateway gateway_;
  std::size_t partitions_;
  std::shared_ptr<MisplacedKeys> misplaced_;
  /// Clients' requests wait for other instances. With one pool of threads for both, two busy
  /// instances would wait for each other.
  HttpServer server_;
  std::set<std::string> attached_;
  std::string lastError_;
  std::jthread watcher_;
};

}  // namespace kafka_mirror
