#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/format.h>

#include <cerrno>
#include <exception>
#include <new>
#include <string>
#include <utility>

#include "rangeline/arrow/c_interface.hpp"
#include "rangeline/arrow/detail/batch_reader.hpp"
#include "rangeline/arrow/detail/owned.hpp"

namespace rangeline::detail::columnar {

/// A `BatchReader` behind the callbacks of an `ArrowArrayStream`. The first error ends it.
class Stream {
 public:
  /// After an error, `out` is marked as released.
  static absl::Status fill(ArrowArrayStream* out, absl::StatusOr<BatchReader> batches) {
    if (out == nullptr) return invalidArgument("the ArrowArrayStream to fill is null");
    *out = {};
    RANGELINE_DETAIL_TRY(batches.status());
    *out = {.get_schema = getSchema,
            .get_next = getNext,
            .get_last_error = getLastError,
            .release = releaseOwned<Stream>,
            .private_data = new Stream(*std::move(batches))};
    return absl::OkStatus();
  }

 private:
  explicit Stream(BatchReader batches) : batches_(std::move(batches)) {}

  static Stream& of(ArrowArrayStream* stream) {
    return *static_cast<Stream*>(stream->private_data);
  }

  static int getSchema(ArrowArrayStream* stream, ArrowSchema* out) noexcept {
    return of(stream).guard([&](BatchReader& batches) {
      batches.exportType(*out);
      return absl::OkStatus();
    });
  }

  static int getNext(ArrowArrayStream* stream, ArrowArray* out) noexcept {
    return of(stream).guard([&](BatchReader& batches) { return batches.next(*out); });
  }

  static const char* getLastError(ArrowArrayStream* stream) noexcept {
    const Stream& self = of(stream);
    if (self.code_ == 0) return nullptr;
    return self.code_ == ENOMEM ? "out of memory" : self.message_.c_str();
  }

  /// Runs `work`, which gives a status, and returns an `errno` code. A host's filter or store may
  /// throw, and so may any allocation, but nothing may unwind through a consumer.
  template <class Work>
  int guard(Work work) noexcept {
    if (code_ != 0) return code_;
#ifdef __cpp_exceptions
    try {
#endif
      if (const absl::Status status = work(batches_); !status.ok())
        fail(absl::IsOutOfRange(status) ? EINVAL : EIO, status.ToString());
#ifdef __cpp_exceptions
    } catch (const std::bad_alloc&) {
      code_ = ENOMEM;
    } catch (const std::exception& error) {
      fail(EIO, "host code threw " + quote(error.what()));
    } catch (...) {
      fail(EIO, "host code threw an exception");
    }
#endif
    return code_;
  }

  void fail(int code, const std::string& message) {
    code_ = code;
    // Consumers take the message to be UTF-8, and a key or a host's text may hold any bytes.
    const bool isValid = isUtf8(message);
    for (const char byte : message) {
      const auto number = static_cast<unsigned char>(byte);
      message_ +=
          isValid || number < 0x80 ? std::string(1, byte) : fmt::format("\\x{:02x}", number);
    }
  }

  BatchReader batches_;
  int code_ = 0;
  std::string message_;
};

}  // namespace rangeline::detail::columnar
