// error: Mirror<K, V>::open takes only
#include "rangeline/rangeline.hpp"

const rangeline::SecondaryIndexProcessor byKey("by_key",
                                               [](const std::string& key, int) { return key; });
const auto mirror = rangeline::Mirror<int, int>::open(nullptr, "m", byKey);
