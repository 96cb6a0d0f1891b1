#include "config/document.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <set>

#include "config/value.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"
#include "support/units.hpp"

namespace collscope::config {
namespace {

constexpr std::size_t largest_file_mib = 16;
constexpr std::size_t deepest_nesting = 64;
constexpr int most_objects = 10'000;
// An object looks its keys up one by one, so a huge one would take for ever.
constexpr std::size_t most_keys = 1000;

// Builds a document from the parser's events, and notes the line of each key.
class DocumentBuilder : public rapidjson::BaseReaderHandler<> {
 public:
  DocumentBuilder(std::string_view text, const std::string& source)
      : text_(text), stream_(text.data(), text.size()), source_(source) {}

  Document parse() && {
    constexpr unsigned flags = rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag |
                               rapidjson::kParseValidateEncodingFlag |
                               rapidjson::kParseNumbersAsStringsFlag;
    const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(stream_, *this);
    if (!result.IsError()) return std::move(document_);
    const std::string_view before = text_.substr(0, result.Offset());
    throw InputError(fmt::format("{}:{}:{}: broken JSON: {} Check the commas, quotes and brackets",
                                 source_, 1 + std::ranges::count(before, '\n'),
                                 before.size() - before.rfind('\n'),
                                 rapidjson::GetParseError_En(result.Code())));
  }

  // NOLINTBEGIN(*-identifier-naming, *-shadowing-base-method): RapidJSON calls these.
  bool Null() { return add(nullptr); }
  bool Bool(bool value) { return add(value); }
  bool String(const char* text, unsigned size, bool /*copy*/) {
    return add(std::string(text, size));
  }
  bool RawNumber(const char* text, unsigned size, bool /*copy*/) {
    support::Json number = support::Json::parse(text, text + size, nullptr, false);
    if (number.is_discarded()) refuse("broken JSON: a number is out of range");
    return add(std::move(number));
  }
  bool StartArray() { return open(support::Json::array()); }
  bool StartObject() {
    if (++objects_ > most_objects)
      refuse(fmt::format("more objects than the limit of {}", most_objects));
    return open(support::Json::object());
  }
  bool EndArray(unsigned /*elements*/) { return close(); }
  bool EndObject(unsigned /*members*/) { return close(); }
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    Level& level = levels_.back();
    level.key.assign(text, size);
    const std::string key = normal_key(level.key);
    if (!level.seen.insert(key).second)
      refuse(fmt::format("the key \"{}\" appears twice; keep one", key));
    if (level.seen.size() > most_keys)
      refuse(fmt::format("an object has more than {} keys", most_keys));
    std::string path;
    for (const Level& outer : levels_) {
      if (!outer.key.empty()) path += (path.empty() ? "" : ".") + normal_key(outer.key);
    }
    if (std::max<std::size_t>(path.size(), size) > 256)
      refuse("a key is longer than the limit of 256");
    document_.places.try_emplace(path, place());
    return true;
  }
  // NOLINTEND(*-identifier-naming, *-shadowing-base-method)

 private:
  // An object or an array that has not been closed yet.
  struct Level {
    support::Json value;
    std::string key{};
    std::set<std::string> seen{};
  };

  bool open(support::Json empty) {
    if (levels_.size() == deepest_nesting)
      refuse(fmt::format("nested deeper than the limit of {}", deepest_nesting));
    levels_.push_back({std::move(empty)});
    return true;
  }

  bool close() {
    support::Json whole = std::move(levels_.back().value);
    levels_.pop_back();
    return add(std::move(whole));
  }

  bool add(support::Json value) {
    if (levels_.empty()) {
      document_.root = std::move(value);
    } else if (Level& level = levels_.back(); level.value.is_array()) {
      level.value.push_back(std::move(value));
    } else {
      level.value[level.key] = std::move(value);
    }
    return true;
  }

  std::string place() {
    line_ += std::ranges::count(text_.substr(counted_, stream_.Tell() - counted_), '\n');
    counted_ = stream_.Tell();
    return fmt::format("{}:{}", source_, line_);
  }

  [[noreturn]] void refuse(const std::string& cause) { throw InputError(place() + ": " + cause); }

  std::string_view text_;
  rapidjson::MemoryStream stream_;
  const std::string& source_;
  Document document_;
  std::vector<Level> levels_;
  std::size_t counted_ = 0;
  std::ptrdiff_t line_ = 1;
  int objects_ = 0;
};

}  // namespace

std::string Document::place_of(const std::string& path) const {
  const auto entry = places.find(path);
  if (entry == places.end()) return path;
  return entry->second.starts_with("--") ? entry->second : entry->second + ": " + path;
}

void Document::require_version(int newest) const {
  for (const auto& item : root.items()) {
    if (normal_key(item.key()) != "version") continue;
    support::at_place(place_of("version"), [&] {
      support::require_format(support::parse_integer(scalar_text(item.value())), newest);
    });
  }
}

std::string normal_key(std::string_view key) {
  std::string normal = support::to_lower(support::trim(key));
  std::ranges::replace_if(
      normal, [](char c) { return c == '-' || c == ' '; }, '_');
  return normal;
}

Document parse_document(std::string text, const std::string& source) {
  text = support::to_utf8(std::move(text));
  Document document = DocumentBuilder(text, source).parse();
  if (!document.root.is_object()) {
    throw InputError(
        fmt::format(R"({}: expected an object, such as {{"sizes": "1 MiB"}})", source));
  }
  return document;
}

Document load_document(const fs::path& file) {
  return parse_document(support::read_users_file(file, largest_file_mib), file.string());
}

}  // namespace collscope::config
