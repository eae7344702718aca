#pragma once

#include <librdkafka/rdkafkacpp.h>

#include <memory>

#include "options.hpp"

namespace kafka_mirror {

/// librdkafka's properties: those of `--kafka-config`, and those that the service depends on.
std::unique_ptr<RdKafka::Conf> consumerConfig(const Options& options);

}  // namespace kafka_mirror
