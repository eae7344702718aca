#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/arrow/c_interface.hpp"
#include "rangeline/arrow/detail/buffer.hpp"

// What the `private_data` of an exported struct holds. A consumer may move a struct bitwise, or
// keep a child and release its parent. So nothing points to a struct but its parent, and each child
// owns its own parts.

namespace rangeline::detail::columnar {

/// The children of an `ArrowSchema` or `ArrowArray`. It releases those that were not moved away.
template <class Struct>
class Children {
 public:
  explicit Children(std::size_t count) : structs_(count) {
    for (Struct& child : structs_) pointers_.push_back(&child);
  }
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;
  ~Children() {
    for (Struct& child : structs_) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  Struct& operator[](std::size_t number) { return structs_[number]; }
  std::int64_t count() const { return static_cast<std::int64_t>(structs_.size()); }
  Struct** pointers() { return pointers_.data(); }

 private:
  std::vector<Struct> structs_;
  std::vector<Struct*> pointers_;
};

struct OwnedSchema {
  explicit OwnedSchema(std::size_t childCount) : children(childCount) {}

  Children<ArrowSchema> children;
  std::string format;
  std::string name;
};

struct OwnedArray {
  explicit OwnedArray(std::size_t childCount) : children(childCount) {}

  void add(Buffer::Bytes buffer) {
    pointers.push_back(buffers.emplace_back(std::move(buffer)).get());
  }

  Children<ArrowArray> children;
  std::vector<Buffer::Bytes> buffers;
  std::vector<const void*> pointers;
};

/// The `release` callback of a struct whose `private_data` is an `Owned`.
template <class Owned, class Struct>
void releaseOwned(Struct* exported) noexcept {
  delete static_cast<Owned*>(exported->private_data);
  exported->release = nullptr;
}

}  // namespace rangeline::detail::columnar
