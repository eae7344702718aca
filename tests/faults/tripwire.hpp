#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace rangeline::testing::faults {

/// Makes one chosen call of the host's code throw.
class Tripwire {
 public:
  struct Tripped : std::runtime_error {
    Tripped() : std::runtime_error("the host's code threw") {}
  };

  /// The `nth` call of `cross` from now will throw; none if it is 0.
  void arm(std::uint64_t nth) { left_ = nth; }
  bool isArmed() const { return left_ > 0; }
  std::uint64_t thrown() const { return thrown_; }
  void cross() {
    if (left_ == 0) return;
    if (--left_ > 0) return;
    ++thrown_;
    throw Tripped();
  }

 private:
  std::uint64_t left_ = 0;
  std::uint64_t thrown_ = 0;
};

/// A built-in codec as a host's own. It throws with its output written.
template <class Inner>
struct TrippingCodec {
  using Type = typename Inner::BuiltIn;

  Tripwire* wire;

  static std::string name() { return "tripping"; }
  static int version() { return 1; }
  absl::Status encode(const Type& value, std::string& out) const {
    absl::Status status = Inner::encode(value, out);
    wire->cross();
    return status;
  }
  absl::StatusOr<Type> decode(std::string_view bytes) const {
    wire->cross();
    return Inner::decode(bytes);
  }
};

}  // namespace rangeline::testing::faults
