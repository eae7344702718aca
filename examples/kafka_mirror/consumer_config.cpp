#include "consumer_config.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <string>
#include <utility>
#include <vector>

#include "errors.hpp"
#include "log.hpp"

namespace kafka_mirror {
namespace {

using Property = std::pair<std::string, std::string>;

std::vector<Property> readProperties(const Options& options) {
  std::vector<Property> properties;
  if (options.kafkaConfig.empty()) return properties;
  for (const std::string& line : readSettings(options.kafkaConfig)) {
    // The line may be a password, so it is not shown.
    if (line.find('=') == std::string::npos) reject("a line of --kafka-config is not NAME=VALUE");
    Property property = absl::StrSplit(line, absl::MaxSplits('=', 1));
    absl::StripAsciiWhitespace(&property.first);
    absl::StripAsciiWhitespace(&property.second);
    properties.push_back(std::move(property));
  }
  return properties;
}

/// Two faults of librdkafka were fixed in 2.6.1.
bool hasKnownFaults() { return RdKafka::version() < 0x020601ff; }

void refuseKnownFault(const std::string& name, const std::string& value) {
  if (!hasKnownFaults()) return;
  const char* fault = nullptr;
  if (name.starts_with("sasl.mechanism") && absl::StartsWithIgnoreCase(value, "SCRAM"))
    fault = "Kafka 4 refuses its SCRAM";
  if (name == "partition.assignment.strategy" && absl::StrContains(value, "cooperative-sticky"))
    fault = "its cooperative-sticky assignor can loop for ever";
  if (fault != nullptr)
    reject("{} needs librdkafka 2.6.1 or newer, and this is {}: {}", name, RdKafka::version_str(),
           fault);
}

void setProperty(RdKafka::Conf& conf, const std::string& name, const std::string& value) {
  std::string error;
  const RdKafka::Conf::ConfResult result = conf.set(name, value, error);
  if (result == RdKafka::Conf::CONF_UNKNOWN && name == "group.protocol") {
    reject(
        "librdkafka {} has only the classic group protocol; remove group.protocol from "
        "--kafka-config, or use a newer librdkafka",
        RdKafka::version_str());
  }
  if (result != RdKafka::Conf::CONF_OK) reject("librdkafka: {}", error);
}

}  // namespace

std::unique_ptr<RdKafka::Conf> consumerConfig(const Options& options) {
  const std::vector<Property> own = {
      {"bootstrap.servers", options.brokers}, {"group.id", options.group},
      {"enable.auto.commit", "false"},        {"enable.partition.eof", "true"},
      {"isolation.level", "read_committed"},  {"auto.offset.reset", "error"}};
  std::unique_ptr<RdKafka::Conf> conf(RdKafka::Conf::create(RdKafka::Conf::CONF_GLOBAL));
  bool hasAssignor = false;
  for (const auto& [name, value] : readProperties(options)) {
    refuseKnownFault(name, value);
    setProperty(*conf, name, value);
    // Under the consumer protocol the broker assigns, and librdkafka refuses a strategy.
    hasAssignor = hasAssignor || name == "partition.assignment.strategy" ||
                  (name == "group.protocol" && absl::EqualsIgnoreCase(value, "consumer"));
    for (const Property& fixed : own) {
      if (name == fixed.first && value != fixed.second)
        log("--kafka-config: {} is ignored; the service sets it to {}", name, fixed.second);
    }
  }
  // Only the partitions that move then stop serving during a rebalance.
  if (!hasAssignor && !hasKnownFaults())
    setProperty(*conf, "partition.assignment.strategy", "cooperative-sticky");
  for (const auto& [name, value] : own) setProperty(*conf, name, value);
  return conf;
}

}  // namespace kafka_mirror
