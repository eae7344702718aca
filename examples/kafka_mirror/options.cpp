#include "options.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <fstream>
#include <utility>

#include "errors.hpp"
#include "log.hpp"

namespace kafka_mirror {
namespace {

/// Kafka's own rule. It also keeps the name fit for a folder and a URL, and from being a pattern.
std::string topicName(const std::string& text) {
  const auto isAllowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-';
  };
  if (!std::ranges::all_of(text, isAllowed))
    reject("--topic is {}, but may hold only letters, digits and \"._-\"", shown(text));
  return text;
}

std::string partitionerName(const std::string& text) {
  if (text != "any" && text != "murmur2" && text != "crc32")
    reject("--partitioner is {}, but should be murmur2, crc32 or any", shown(text));
  return text;
}

std::string timeUnitName(const std::string& text) {
  if (text != "s" && text != "ms" && text != "us" && text != "ns")
    reject("--time-unit is {}, but should be s, ms, us or ns", shown(text));
  return text;
}

double queryRate(const std::string& text) {
  double rate = 0;
  if (!absl::SimpleAtod(text, &rate) || !std::isfinite(rate) || rate <= 0)
    reject("--max-qps is {}, but should be a number above 0", shown(text));
  return rate;
}

void setOption(Options& options, const std::string& name, const std::string& value) {
  if (name == "--brokers") {
    options.brokers = value;
  } else if (name == "--topic") {
    options.topic = topicName(value);
  } else if (name == "--group") {
    options.group = value;
  } else if (name == "--kafka-config") {
    options.kafkaConfig = value;
  } else if (name == "--partitioner") {
    options.partitioner = partitionerName(value);
  } else if (name == "--time-field") {
    options.timeField = value;
  } else if (name == "--time-unit") {
    options.timeUnit = timeUnitName(value);
  } else if (name == "--number-field") {
    options.numberField = value;
  } else if (name == "--zone") {
    if (!absl::LoadTimeZone(value, &options.zone))
      reject("--zone is {}, but should be a time zone such as Europe/London", shown(value));
  } else if (name == "--data") {
    options.data = value;
  } else if (name == "--listen") {
    options.listen = Address::parse(name, value);
  } else if (name == "--max-qps") {
    options.maxQueriesPerSecond = queryRate(value);
  } else if (name == "--peers") {
    options.peers = value;
  } else if (name == "--peer-listen") {
    options.peerListen = Address::parse(name, value);
  } else {
    reject("there is no option {}; see --help", shown(name));
  }
}

}  // namespace

Address Address::parse(const std::string& name, const std::string& text) {
  constexpr int kLastPort = 65'535;
  const std::size_t colon = text.rfind(':');
  Address address{text.substr(0, colon)};
  if (address.host.starts_with('[') && address.host.ends_with(']'))
    address.host = address.host.substr(1, address.host.size() - 2);
  if (colon == std::string::npos || address.host.empty() ||
      !std::ranges::all_of(address.host, absl::ascii_isgraph) ||
      address.host.find('/') != std::string::npos ||
      !absl::SimpleAtoi(text.substr(colon + 1), &address.port) || address.port < 0 ||
      address.port > kLastPort) {
    reject("{} is {}, but should be HOST:PORT", name, shown(text));
  }
  return address;
}

std::string Address::text() const {
  return fmt::format("{}:{}", host.find(':') == std::string::npos ? host : "[" + host + "]", port);
}

Options Options::parse(std::span<char* const> arguments) {
  Options options;
  for (const char* argument : arguments) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(argument, absl::MaxSplits('=', 1));
    if (parts.second.empty()) reject("{} is not of the form --NAME=VALUE", shown(argument));
    setOption(options, parts.first, parts.second);
  }
  if (options.brokers.empty() || options.topic.empty())
    reject("give --brokers=HOST:PORT and --topic=NAME; see --help");
  if (!options.timeUnit.empty() && options.timeField.empty())
    reject("--time-unit needs --time-field");
  if (options.group.empty()) options.group = "rangeline-" + options.topic;
  return options;
}

std::vector<std::string> readSettings(const std::filesystem::path& file) {
  std::ifstream in(file);
  std::vector<std::string> lines;
  for (std::string line; std::getline(in, line);) {
    absl::StripAsciiWhitespace(&line);
    if (!line.empty() && !line.starts_with('#')) lines.push_back(line);
  }
  if (!in.eof()) reject("cannot read {}", shown(file.string()));
  return lines;
}

}  // namespace kafka_mirror
