#pragma once

#include <cstddef>
#include <utility>

namespace rangeline {

/// A mirror's memory and page size. Pass one to `Mirror::open`. They may differ from one opening
/// to the next.
struct MirrorOptions {
  /// The memory that this mirror's tail and cache may take. The batch in flight, what cursors pin
  /// and the store's own memory come on top. A `MemoryBudget` may leave it less.
  std::size_t memoryBytes = std::size_t{256} << 20;

  /// The rows in a full page of one key's history, from 2 to 4,096. Larger pages scan faster and
  /// smaller ones take late rows faster. A page of several keys has as many, but at most 128.
  std::size_t chunkRows = 128;
};

namespace detail {
template <class C>
struct KeyCodecChoice {
  C codec;
};
template <class C>
struct ValueCodecChoice {
  C codec;
};
}  // namespace detail

/// Pass the result to `Mirror::open` to give that mirror alone its own key codec; see `CodecOf`.
template <class C>
detail::KeyCodecChoice<C> useKeyCodec(C codec) {
  return {std::move(codec)};
}
/// Pass the result to `Mirror::open` to give that mirror alone its own value codec; see `CodecOf`.
template <class C>
detail::ValueCodecChoice<C> useValueCodec(C codec) {
  return {std::move(codec)};
}

}  // namespace rangeline
