#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "rangeline/base/detail/member_serializer.hpp"
#include "rangeline/gateway/detail/protocol/codes.hpp"
#include "rangeline/gateway/detail/protocol/task.hpp"

// The bytes that pass between a gateway and a replica. task_bytes.hpp has those of a whole task.

namespace rangeline::detail {

/// The members of each struct that crosses the wire, in the order of their bytes.
struct WireLayout {
  template <class T>
  static auto members(T& item) {
    using Plain = std::remove_const_t<T>;
    if constexpr (std::same_as<Plain, Task>) {
      return std::tie(item.kind, item.schemaHash, item.logCorr, item.timeout, item.capBytes,
                      item.scan, item.afterIdentity, item.sought, item.pageBytes,
                      item.filter.condition, item.totals.inputs, item.totals.totals,
                      item.totals.grouping.byKey, item.totals.grouping.buckets, item.api,
                      item.arguments, item.start.kind, item.start.token, item.needsPrevious);
    } else if constexpr (std::same_as<Plain, BucketRule>) {
      return std::tie(item.scale.form, item.scale.bytes, item.scale.unit.numerator,
                      item.scale.unit.denominator, item.width, item.origin, item.calendar,
                      item.keepsEmpty, item.shift);
    } else if constexpr (std::same_as<Plain, Scan>) {
      return std::tie(item.index, item.range.from, item.range.to, item.order.descendingKeys,
                      item.order.descendingRange, item.order.byRange, item.lastPerKey, item.limit,
                      item.bound, item.keys.from, item.keys.to, item.keyList, item.after,
                      item.reading, item.showsDeletes);
    } else if constexpr (std::same_as<Plain, IndexIdentity>) {
      return std::tie(item.kind, item.name, item.type);
    } else if constexpr (std::same_as<Plain, PositionBound>) {
      return std::tie(item.position, item.wait);
    } else if constexpr (std::same_as<Plain, Mark>) {
      return std::tie(item.key, item.place.head, item.place.rest, item.place.sequence);
    } else if constexpr (std::same_as<Plain, RowIdentity>) {
      return std::tie(item.timeline, item.stamp, item.fingerprint, item.feed);
    } else if constexpr (std::same_as<Plain, Origin>) {
      return std::tie(item.topic, item.partition, item.offset);
    } else if constexpr (std::same_as<Plain, Reply>) {
      return std::tie(item.timeline, item.sequence, item.position, item.hasMore,
                      item.soughtSequence, item.count, item.body, item.token, item.cutoff);
    } else {
      return Plain::members(item);
    }
  }

  static void append(std::string& out, absl::Duration duration) {
    appendVarint(out, static_cast<std::uint64_t>(absl::ToInt64Nanoseconds(duration)));
  }
  static void read(ByteReader& in, absl::Duration& duration) {
    const auto count = static_cast<std::int64_t>(in.varint());
    duration = count == std::numeric_limits<std::int64_t>::max() ? absl::InfiniteDuration()
                                                                 : absl::Nanoseconds(count);
  }

  static void append(std::string& out, const Position& position) {
    Access::internals(position).appendTo(out);
  }
  static void read(ByteReader& in, Position& position) {
    position = Access::make<Position>(Progress::read(in));
  }
};

using WireSerializer = MemberSerializer<WireLayout>;

/// The bytes of `items`, in an envelope of that kind.
std::string encodeMessage(Envelope kind, const auto&... items) {
  std::string payload;
  WireSerializer::append(payload, items...);
  return wrap(kind, payload);
}

/// Reads what `encodeMessage` wrote into `items`. False if the bytes are damaged.
bool decodeMessage(Envelope kind, std::string_view bytes, auto&... items) {
  ByteReader in = unwrap(kind, bytes);
  WireSerializer::read(in, items...);
  return in.finished();
}

inline std::string encodeReply(const Reply& reply) {
  return encodeMessage(Envelope::kReply, absl::StatusCode::kOk, reply);
}

inline std::string encodeFailure(const absl::Status& status) {
  const Codes codes = codesOf(status);
  return encodeMessage(Envelope::kReply, status.code(), codes.rc, codes.ac,
                       std::string(messageOf(status)));
}

/// Reads what `encodeReply` or `encodeFailure` wrote.
inline absl::StatusOr<Reply> decodeReply(std::string_view bytes) {
  ByteReader in = unwrap(Envelope::kReply, bytes);
  if (const auto code = static_cast<absl::StatusCode>(in.byte()); code != absl::StatusCode::kOk) {
    Codes codes;
    WireSerializer::read(in, codes.rc, codes.ac);
    const absl::Status failure(code, toAbsl(in.sized()));
    if (in.finished()) return withCodes(failure, codes);
  } else {
    Reply reply;
    WireSerializer::read(in, reply);
    if (in.finished()) return reply;
  }
  return badMessage("partial result");
}

/// A page of changes is each change, and then the token that resumes after it.
inline void appendChange(std::string& out, const RawChange& change) {
  for (const std::string_view part : {change.key, change.row, change.previous, change.origin})
    appendSized(out, part);
  appendByte(out, change.isLatest ? 1 : 0);
  appendVarint(out, change.sequence);
}

inline RawChange readChange(ByteReader& in) {
  return {in.sized(), in.sized(), in.sized(), in.sized(), in.byte() != 0, in.varint()};
}

}  // namespace rangeline::detail
