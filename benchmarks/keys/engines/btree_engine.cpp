// An absl::btree_map under a mutex.

#include <absl/container/btree_map.h>

#include <mutex>

#include "engine.hpp"

namespace bench::keys::btree_engine {
namespace {

template <class K, class V>
class BtreeEngine final : public Engine<K, V> {
 public:
  explicit BtreeEngine(const std::filesystem::path& /*folder*/) {}

  void write(std::span<const rangeline::Record<K, V>> batch) override {
    const std::lock_guard lock(mutex_);
    for (const auto& record : batch) rows_.insert_or_assign(record.key, *record.value);
  }

  void put(const K& key, const V& value) override {
    const std::lock_guard lock(mutex_);
    rows_.insert_or_assign(key, value);
  }

  Digest get(const K& key) override {
    const std::lock_guard lock(mutex_);
    Digest digest;
    if (const auto row = rows_.find(key); row != rows_.end()) digest.add(wordOf(key), row->second);
    return digest;
  }

  Digest range(const K& lower, const K& upper) override {
    const std::lock_guard lock(mutex_);
    Digest digest;
    for (auto row = rows_.lower_bound(lower); row != rows_.end() && row->first <= upper; ++row) {
      digest.add(wordOf(row->first), row->second);
    }
    return digest;
  }

  Digest rangeDown(const K& lower, const K& upper) override {
    const std::lock_guard lock(mutex_);
    Digest digest;
    for (auto row = rows_.upper_bound(upper); row != rows_.begin();) {
      --row;
      if (row->first < lower) break;
      digest.add(wordOf(row->first), row->second);
    }
    return digest;
  }

  Digest scan() override {
    const std::lock_guard lock(mutex_);
    return digestOf(rows_);
  }

  double sum() override {
    const std::lock_guard lock(mutex_);
    double total = 0;
    for (const auto& [key, value] : rows_) total += value.price;
    return total;
  }

 private:
  std::mutex mutex_;
  absl::btree_map<K, V> rows_;
};

const bool kAdded = addEngine<BtreeEngine>("btree", Medium::kMemory);

}  // namespace
}  // namespace bench::keys::btree_engine
