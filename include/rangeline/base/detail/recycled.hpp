#pragma once

#include <cstddef>
#include <new>
#include <utility>

namespace rangeline::detail {

/// A base that has each thread keep the memory of the last `Self` that it deleted, for the next
/// that it makes. An allocator's own fast path ends at about a kibibyte.
template <class Self>
class Recycled {
 public:
  [[gnu::noinline]] static void* operator new(std::size_t bytes) {
    if (bytes != sizeof(Self) || slot().memory == nullptr) return ::operator new(bytes);
    return std::exchange(slot().memory, nullptr);
  }

  [[gnu::noinline]] static void operator delete(void* memory, std::size_t bytes) {
    thread_local const Closer closer;
    if (bytes != sizeof(Self) || slot().memory != nullptr || slot().isClosed)
      return ::operator delete(memory);
    slot().memory = memory;
  }

 private:
  friend Self;
  Recycled() = default;

  /// It has no destructor, since a `Self` may outlive the thread's other objects.
  struct Slot {
    void* memory = nullptr;
    bool isClosed = false;
  };

  struct Closer {
    ~Closer() { ::operator delete(std::exchange(slot(), {nullptr, true}).memory); }
  };

  static Slot& slot() {
    thread_local Slot slot;
    return slot;
  }
};

}  // namespace rangeline::detail
