#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

// Reads a file as text.

namespace example {

inline absl::StatusOr<std::string> readBytes(const std::filesystem::path& file) {
  constexpr std::size_t kMostMebibytes = 128;
  std::ifstream in(file, std::ios::binary);
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (in && bytes.size() <= kMostMebibytes << 20) {
    in.read(block.data(), block.size());
    bytes.append(block.data(), static_cast<std::size_t>(in.gcount()));
  }
  if (in) {
    return absl::InvalidArgumentError(
        fmt::format("{} is larger than {} MiB", file.string(), kMostMebibytes));
  }
  if (!in.eof()) return absl::NotFoundError("cannot read " + file.string());
  return bytes;
}

/// The text of `file` in UTF-8, with `\n` for every line end and no no-break spaces. The file is in
/// UTF-8, or in UTF-16 with a byte order mark, which is how spreadsheets save "Unicode text".
inline absl::StatusOr<std::string> readText(const std::filesystem::path& file) {
  absl::StatusOr<std::string> bytes = readBytes(file);
  if (!bytes.ok()) return bytes;
  const bool isUtf16 = bytes->starts_with("\xff\xfe") || bytes->starts_with("\xfe\xff");
  const char* encoding = isUtf16 ? "UTF-16" : "UTF-8";

  std::string text(2 * bytes->size(), '\0');
  char* from = bytes->data();
  char* to = text.data();
  std::size_t unread = bytes->size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);

  absl::StrReplaceAll(
      {{"\xef\xbb\xbf", ""}, {"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}, {"\xc2\xa0", " "}},
      &text);
  const std::string_view good = std::string_view(text).substr(0, text.find('\0'));
  if (unread == 0 && good.size() == text.size()) return text;
  const std::string_view line = good.substr(good.rfind('\n') + 1);
  return absl::InvalidArgumentError(fmt::format(
      R"({}:{}: what follows "{}" is not {} text; save the file as CSV or TSV in UTF-8)",
      file.string(), std::ranges::count(good, '\n') + 1, line.substr(0, 200), encoding));
}

}  // namespace example
