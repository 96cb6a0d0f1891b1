#include "support/text_file.hpp"

#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/stringbuffer.h>

#include <array>

#include <collscope/error.hpp>
#include <fmt/format.h>

namespace collscope::support {

using DecodingStream = rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream>;

std::string_view byte_order_mark_for(std::string_view head) {
  using namespace std::string_view_literals;
  // They are in the order of rapidjson::UTFType.
  constexpr std::array marks{""sv, "\xff\xfe"sv, "\xfe\xff"sv, "\xff\xfe\0\0"sv, "\0\0\xfe\xff"sv};
  rapidjson::MemoryStream source(head.data(), head.size());
  return marks.at(DecodingStream(source).GetType());
}

std::string to_utf8(std::string bytes) {
  rapidjson::MemoryStream source(bytes.data(), bytes.size());
  DecodingStream units(source);
  // UTF-8 is not validated, because a log is of use even with a stray byte in it.
  if (units.GetType() == rapidjson::kUTF8) return std::move(bytes.erase(0, units.HasBOM() ? 3 : 0));
  rapidjson::StringBuffer text;
  // The stream reads one unit ahead, and gives zeros after its end.
  while (source.Tell() < bytes.size() || units.Peek() != 0) {
    unsigned point = 0;
    const bool is_valid = rapidjson::AutoUTF<unsigned>::Decode(units, &point);
    rapidjson::UTF8<>::Encode(text, is_valid ? point : U'\ufffd');
  }
  return {text.GetString(), text.GetSize()};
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

void refuse_unreadable(const fs::path& file) {
  if (fs::exists(file)) {
    throw InputError(
        fmt::format("cannot read {}; check that it is a file, and its permissions", file.string()));
  }
  throw InputError(fmt::format(
      "there is no file {}; {}", file.string(),
      file.has_extension() ? "check its path"
                           : "if this is a flag's second value, join the values with commas"));
}

std::string read_users_file(const fs::path& file, std::size_t limit_mib) {
  std::optional<std::string> bytes = read_file(file, 0, (limit_mib << 20U) + 1);
  if (!bytes) refuse_unreadable(file);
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

}  // namespace collscope::support
