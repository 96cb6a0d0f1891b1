#include "config/document.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include "config/value.hpp"
#include "support/json_file.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

constexpr std::size_t largest_file_mib = 16;
constexpr int deepest_nesting = 64;

void blank_trailing_commas(std::string& text) {
  std::size_t last = 0;  // the last token that is neither a space nor a comment
  for (std::size_t at = 0; at < text.size(); at = skip_json_token(text, at)) {
    if ((text[at] == ']' || text[at] == '}') && text[last] == ',') text[last] = ' ';
    if (std::string_view(" \t\r\n/").find(text[at]) == std::string_view::npos) last = at;
  }
}

// Notes the line of each key as the parser passes it.
class KeyTracker {
 public:
  KeyTracker(const std::string& text, const std::string& source, Document& document)
      : text_(text), stream_(text), source_(source), document_(document) {}

  std::istream& stream() { return stream_; }

  void on_event(int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth >= deepest_nesting) {
      throw InputError(
          fmt::format("{}: nested deeper than the limit of {}", place(), deepest_nesting));
    }
    // The parser scans a whole list after each object in it.
    constexpr int most_objects = 10'000;
    if (event == Json::parse_event_t::object_start && ++objects_ > most_objects) {
      throw InputError(fmt::format("{}: more objects than the limit of {}", place(), most_objects));
    }
    if (event == Json::parse_event_t::object_start || event == Json::parse_event_t::array_start) {
      levels_.resize(depth);
      levels_.emplace_back();
    } else if (event == Json::parse_event_t::key) {
      levels_.resize(depth);
      on_key(normal_key(parsed.get<std::string>()));
    }
  }

 private:
  struct Level {
    std::string key;
    std::set<std::string> seen;
  };

  void on_key(const std::string& key) {
    // The parser looks keys up one by one, so a huge object would take for ever.
    constexpr std::size_t most_keys = 1000;
    Level& level = levels_.back();
    if (!level.seen.insert(level.key = key).second) {
      throw InputError(fmt::format("{}: the key \"{}\" appears twice; keep one", place(), key));
    }
    if (level.seen.size() > most_keys) {
      throw InputError(fmt::format("{}: an object has more than {} keys", place(), most_keys));
    }
    std::string path;
    for (const Level& outer : levels_) {
      if (!outer.key.empty()) path += (path.empty() ? "" : ".") + outer.key;
    }
    if (path.size() > 256) throw InputError(place() + ": a key is longer than the limit of 256");
    document_.places.try_emplace(path, place());
  }

  std::string place() {
    const std::streamoff read = stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    line_ += std::count(text_.begin() + counted_, text_.begin() + read, '\n');
    counted_ = read;
    return fmt::format("{}:{}", source_, line_);
  }

  const std::string& text_;
  std::istringstream stream_;
  const std::string& source_;
  Document& document_;
  std::vector<Level> levels_;
  std::streamoff counted_ = 0;
  std::ptrdiff_t line_ = 1;
  int objects_ = 0;
};

[[noreturn]] void explain(const Json::parse_error& error, const std::string& text,
                          const std::string& source) {
  const std::string_view before = std::string_view(text).substr(0, error.byte - 1);
  const std::string_view message = error.what();
  const auto detail = message.find(" - ");
  throw InputError(
      fmt::format("{}:{}:{}: broken JSON: {}; check the commas, quotes and brackets", source,
                  1 + std::ranges::count(before, '\n'), before.size() - before.rfind('\n'),
                  detail == std::string_view::npos ? message : message.substr(detail + 3)));
}

}  // namespace

std::string Document::place_of(const std::string& path) const {
  const auto entry = places.find(path);
  if (entry == places.end()) return path;
  return entry->second.starts_with("--") ? entry->second : entry->second + ": " + path;
}

void Document::require_version(int newest) const {
  for (const auto& item : root.items()) {
    if (normal_key(item.key()) != "version") continue;
    at_place(place_of("version"),
             [&] { require_format(parse_integer(scalar_text(item.value())), newest); });
  }
}

std::string normal_key(std::string_view key) {
  std::string normal = to_lower(trim(key));
  std::ranges::replace_if(
      normal, [](char c) { return c == '-' || c == ' '; }, '_');
  return normal;
}

Document parse_document(std::string text, const std::string& source) {
  text = to_utf8(std::move(text));
  blank_trailing_commas(text);
  Document document;
  KeyTracker tracker(text, source, document);
  const auto on_event = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    tracker.on_event(depth, event, parsed);
    return true;
  };
  try {
    document.root = Json::parse(tracker.stream(), on_event, true, true);
  } catch (const Json::parse_error& error) {
    explain(error, text, source);
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{}: broken JSON: {}", source, error.what()));
  }
  if (!document.root.is_object()) {
    throw InputError(
        fmt::format(R"({}: expected an object, such as {{"sizes": "1 MiB"}})", source));
  }
  return document;
}

Document load_document(const fs::path& file) {
  return parse_document(read_users_file(file, largest_file_mib), file.string());
}

}  // namespace collscope
