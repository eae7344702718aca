#pragma once

#include <cstdint>
#include <deque>
#include <string_view>

#include "rangeline/scan/token.hpp"

namespace rangeline::detail {

/// A digest of the records with no origin that a subscriber has passed since its last record with
/// one. No offset identifies them, so another replica finds them by their contents.
struct OriginlessRun {
  static constexpr std::uint64_t kBase = 0x9e3779b97f4a7c15;

  std::uint64_t count = 0;
  std::uint64_t hash = 0;  ///< a polynomial in `kBase` of the records' hashes

  static std::uint64_t hashOf(std::string_view key, std::string_view row) {
    const std::uint64_t mixed = checksum(key) * kBase + checksum(row);
    return mixed ^ (mixed >> 32);
  }

  void add(std::uint64_t recordHash) {
    ++count;
    hash = hash * kBase + recordHash;
  }

  friend bool operator==(const OriginlessRun&, const OriginlessRun&) = default;
};

/// Finds a run among records: it is shown them in order, and says when the last of them are the
/// run.
class OriginlessRunFinder {
 public:
  explicit OriginlessRunFinder(OriginlessRun sought) : sought_(sought) {}

  bool isAtEndOfRun() const { return window_ == sought_; }

  void show(std::string_view key, std::string_view row) {
    window_.add(hashes_.emplace_back(OriginlessRun::hashOf(key, row)));
    if (window_.count <= sought_.count) {
      weight_ *= OriginlessRun::kBase;
      return;
    }
    --window_.count;
    window_.hash -= hashes_.front() * weight_;
    hashes_.pop_front();
  }

 private:
  OriginlessRun sought_;
  OriginlessRun window_;  ///< the last records shown, no more than in `sought_`
  std::deque<std::uint64_t> hashes_;
  std::uint64_t weight_ = 1;  ///< `kBase` to the power of the window's count
};

}  // namespace rangeline::detail
