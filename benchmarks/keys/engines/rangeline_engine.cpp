// rangeline through its public API, with no range index and default options.

#include "../../engines/mirror_by_time.hpp"
#include "engine.hpp"
#include "rangeline/store/leveldb_store.hpp"

namespace bench::keys::rangeline_engine {
namespace {

template <class K, class V>
class RangelineEngine : public Engine<K, V> {
 public:
  explicit RangelineEngine(std::shared_ptr<rangeline::Store> store)
      : mirror_(rangeline::Mirror<K, V>::open(std::move(store), "rows").value()) {}

  void write(std::span<const rangeline::Record<K, V>> batch) override {
    check(mirror_.apply(batch));
  }

  void put(const K& key, const V& value) override { check(mirror_.put(key, value)); }

  Digest get(const K& key) override {
    Digest digest;
    if (const std::optional<V> value = mirror_.get(key).value()) digest.add(wordOf(key), *value);
    return digest;
  }

  Digest range(const K& lower, const K& upper) override {
    return read(Query::withRange(lower, upper));
  }

  Digest rangeDown(const K& lower, const K& upper) override {
    return read(Query::withRange(lower, upper).withDescendingKeys());
  }

  Digest scan() override { return read(Query::withNoBounds()); }

  double sum() override {
    return mirror_.aggregate(Query::withNoBounds(), &V::price).value().sum();
  }

 private:
  using Query = rangeline::RangeQuery<K, V>;

  Digest read(const Query& query) const { return digestOf(mirror_.query(query)); }

  rangeline::Mirror<K, V> mirror_;
};

template <class K, class V>
struct OnLevelDb final : RangelineEngine<K, V> {
  explicit OnLevelDb(const std::filesystem::path& folder)
      : RangelineEngine<K, V>(rangeline::LevelDbStore::open(folder).value()) {}
};

template <class K, class V>
struct InMemory final : RangelineEngine<K, V> {
  explicit InMemory(const std::filesystem::path& /*folder*/)
      : RangelineEngine<K, V>(rangeline::InMemoryStore::create()) {}
};

const bool kAdded = addEngine<OnLevelDb>("rangeline", Medium::kDisk) &&
                    addEngine<InMemory>("rangeline_memory", Medium::kMemory);

}  // namespace
}  // namespace bench::keys::rangeline_engine
