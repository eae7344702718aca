#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <tuple>

#include "../../engines/engine.hpp"
#include "../key_types.hpp"

namespace bench::keys {

/// The current value of each key, in the order of the keys.
///
/// Every engine pays one virtual call for a batch or a query, and hands each row that it reads to a
/// `Digest` as a whole value. Errors throw.
template <class K, class V>
class Engine {
 public:
  virtual ~Engine() = default;

  /// Atomic. On disk it survives a killed process, but is not synced. Every record has a value.
  virtual void write(std::span<const rangeline::Record<K, V>> batch) = 0;
  /// A write of its own.
  virtual void put(const K& key, const V& value) = 0;

  /// No rows if the key is absent.
  virtual Digest get(const K& key) = 0;
  /// With both ends included.
  virtual Digest range(const K& lower, const K& upper) = 0;
  /// The same rows, greatest key first.
  virtual Digest rangeDown(const K& lower, const K& upper) = 0;
  virtual Digest scan() = 0;
  /// Of all prices.
  virtual double sum() = 0;
};

/// `folder` is empty, or holds what this engine left there.
template <class K, class V>
using Opener = std::unique_ptr<Engine<K, V>> (*)(const std::filesystem::path& folder);

struct EngineKind {
  Medium medium;
  std::tuple<Opener<Key, Tick>, Opener<std::string, Tick>, Opener<TupleKey, Tick>,
             Opener<Key, Trade>>
      openers = {};
};

/// By name. A peer that was not installed at build time is missing.
inline std::map<std::string, EngineKind>& engineKinds() {
  static std::map<std::string, EngineKind> kinds;
  return kinds;
}

/// Call it to initialise a constant at namespace scope.
template <template <class K, class V> class EngineOf>
bool addEngine(const std::string& name, Medium medium) {
  const auto set = []<class K, class V>(Opener<K, V>& opener) {
    opener = [](const std::filesystem::path& folder) -> std::unique_ptr<Engine<K, V>> {
      return std::make_unique<EngineOf<K, V>>(folder);
    };
  };
  EngineKind kind{medium};
  std::apply([&](auto&... openers) { (set(openers), ...); }, kind.openers);
  return engineKinds().emplace(name, kind).second;
}

}  // namespace bench::keys
