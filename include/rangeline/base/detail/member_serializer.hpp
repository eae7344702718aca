#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "rangeline/base/detail/bytes.hpp"

namespace rangeline::detail {

/// Writes and reads the library's own structs, member by member. A number is a varint, text follows
/// its length, a list follows its count, and an optional or a `shared_ptr` follows a byte 0 or 1.
///
/// `Layout::members(item)` ties a struct's members in their order, so that one list serves both
/// directions. For a type with bytes of its own, `Layout` has an `append` and a `read` instead.
template <class Layout>
class MemberSerializer {
 public:
  static void append(std::string& out, const auto&... items) { (appendOne(out, items), ...); }

  /// Fills `items`, which must be default-constructed. Damaged bytes show in `in.ok()`.
  static void read(ByteReader& in, auto&... items) { (readOne(in, items), ...); }

 private:
  template <class T>
  static void appendOne(std::string& out, const T& item) {
    if constexpr (std::is_scalar_v<T>) {
      appendVarint(out, static_cast<std::uint64_t>(item));
    } else if constexpr (std::is_same_v<T, std::string>) {
      appendSized(out, item);
    } else if constexpr (requires { Layout::append(out, item); }) {
      Layout::append(out, item);
    } else if constexpr (requires { item.size(); }) {
      appendVarint(out, item.size());
      for (const auto& element : item) appendOne(out, element);
    } else if constexpr (requires { *item; }) {
      appendByte(out, item ? 1 : 0);
      if (item) appendOne(out, *item);
    } else {
      std::apply([&](const auto&... members) { append(out, members...); }, Layout::members(item));
    }
  }

  template <class T>
  static void readOne(ByteReader& in, T& item) {
    if constexpr (std::is_scalar_v<T>) {
      item = static_cast<T>(in.varint());
    } else if constexpr (std::is_same_v<T, std::string>) {
      item = in.sized();
    } else if constexpr (requires { Layout::read(in, item); }) {
      Layout::read(in, item);
    } else if constexpr (requires { item.size(); }) {
      for (std::size_t left = in.count(); left > 0 && in.ok(); --left)
        readOne(in, item.emplace_back());
    } else if constexpr (requires { *item; }) {
      if (in.byte() == 0) return;
      std::remove_cvref_t<decltype(*item)> held{};
      readOne(in, held);
      if constexpr (requires { item.has_value(); }) {
        item = std::move(held);
      } else {
        item = std::make_shared<decltype(held)>(std::move(held));
      }
    } else {
      std::apply([&](auto&... members) { read(in, members...); }, Layout::members(item));
    }
  }
};

}  // namespace rangeline::detail
