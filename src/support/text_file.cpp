#include "support/text_file.hpp"

#include <collscope/error.hpp>
#include <fmt/format.h>

namespace collscope {
namespace {

void append_code_point(std::string& text, unsigned point) {
  const unsigned followers = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  const unsigned lead = followers == 0 ? 0 : 0xff80U >> followers;
  text += static_cast<char>(lead | point >> (6 * followers));
  for (unsigned left = followers; left-- > 0;) {
    text += static_cast<char>(0x80U | (point >> (6 * left) & 0x3fU));
  }
}

}  // namespace

// Windows editors and PowerShell write UTF-16.
std::string to_utf8(std::string bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) return bytes.substr(3);
  if (bytes.size() < 2) return bytes;
  const bool marked = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  if (!marked && bytes[0] != '\0' && bytes[1] != '\0') return bytes;
  const std::size_t low = (marked ? bytes[0] == '\xff' : bytes[1] == '\0') ? 0 : 1;
  const auto unit_at = [&](std::size_t i) {
    return static_cast<unsigned char>(bytes[i + low]) +
           256U * static_cast<unsigned char>(bytes[i + 1 - low]);
  };
  std::string text;
  for (std::size_t i = marked ? 2 : 0; i + 1 < bytes.size(); i += 2) {
    unsigned point = unit_at(i);
    if ((point & 0xfc00U) == 0xd800 && i + 3 < bytes.size()) {
      i += 2;
      point = 0x10000 + ((point & 0x3ffU) << 10U) + (unit_at(i) & 0x3ffU);
    }
    append_code_point(text, point);
  }
  return text;
}

std::string to_plain_text(std::string bytes) {
  std::string text = to_utf8(std::move(bytes));
  std::size_t kept = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
  return text;
}

std::string read_users_file(const fs::path& file, std::size_t limit_mib) {
  if (!fs::exists(file)) {
    throw InputError(file.has_extension()
                         ? fmt::format("there is no file {}; check its path", file.string())
                         : fmt::format("there is no file {}; if this is a flag's second value, "
                                       "join the values with commas",
                                       file.string()));
  }
  std::optional<std::string> bytes = read_file(file, 0, (limit_mib << 20U) + 1);
  if (!bytes) {
    throw InputError(
        fmt::format("cannot read {}; check that it is a file, and its permissions", file.string()));
  }
  if (bytes->size() > limit_mib << 20U) {
    throw InputError(
        fmt::format("{} is larger than the limit of {} MiB", file.string(), limit_mib));
  }
  return std::move(*bytes);
}

void require_output_file(const char* flag, const fs::path& file,
                         std::initializer_list<fs::path> inputs) {
  if (file.empty()) return;
  std::error_code absent;
  for (const fs::path& input : inputs) {
    if (!fs::equivalent(file, input, absent)) continue;
    throw InputError(
        fmt::format("{}: {} is an input, and would be lost; name a new file", flag, file.string()));
  }
  if (fs::is_directory(file, absent) ||
      !fs::is_directory(fs::absolute(file).parent_path(), absent)) {
    throw InputError(fmt::format("{}: cannot write {}; name a file in a directory that exists",
                                 flag, file.string()));
  }
}

}  // namespace collscope
