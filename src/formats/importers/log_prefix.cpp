#include "formats/importers/log_prefix.hpp"

#include <algorithm>
#include <map>

#include "formats/importers/counters.hpp"

namespace collscope::importers {
namespace {

void skip_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
}

// Takes a run of letters and digits, or else one character. Returns `0` for a number, `a` for a
// name, and otherwise that character.
char take_token(std::string_view& text) {
  const auto* end =
      std::ranges::find_if(text, [](char c) { return !is_digit(c) && !is_letter(c); });
  const std::string_view token(text.begin(), end == text.begin() ? end + 1 : end);
  text.remove_prefix(token.size());
  if (std::ranges::all_of(token, is_digit)) return '0';
  return is_digit(token[0]) || is_letter(token[0]) ? 'a' : token[0];
}

// Seconds since the start, as in `[12.345]`, are a clock too.
std::string writer_of(std::string_view prefix) {
  Words words = words_of(prefix);
  std::erase_if(words, [](std::string_view word) {
    const std::size_t point = word.find('.');
    return point > 0 && point < word.size() - 1 && std::ranges::count(word, '.') == 1 &&
           is_digit(word[point - 1]) && is_digit(word[point + 1]) &&
           std::ranges::count_if(word, is_letter) < 3;
  });
  std::string name = without_clock(joined(words));
  std::erase(name, '#');
  return joined(words_of(name));
}

// The writers that have a header of their own, numbered in the order of their first one.
class Writers {
 public:
  void add(std::string_view prefix) {
    constexpr std::size_t most_shapes = 16;
    std::string name = writer_of(prefix);
    if (name.empty() || !numbers_.try_emplace(name, names.size()).second) return;
    names.push_back(std::move(name));
    const auto is_alike = [&](const std::string& shape) {
      return words_of(after_prefix(prefix, shape).value_or("?")).empty();
    };
    if (shapes_.size() < most_shapes && std::ranges::none_of(shapes_, is_alike))
      shapes_.emplace_back(prefix);
  }

  std::optional<std::size_t> of(std::string_view line) const {
    for (const std::string& shape : shapes_) {
      const std::optional<std::string_view> rest = after_prefix(line, shape);
      if (!rest) continue;
      const auto found = numbers_.find(writer_of(line.substr(0, line.size() - rest->size())));
      if (found != numbers_.end()) return found->second;
    }
    return std::nullopt;
  }

  std::vector<std::string> names;

 private:
  std::map<std::string, std::size_t> numbers_;
  std::vector<std::string> shapes_;
};

void extend(LogStream& stream, LogPart part) {
  if (stream.parts.empty() || stream.parts.back().text.end() != part.text.begin())
    return stream.parts.push_back(part);
  stream.parts.back().text = {stream.parts.back().text.begin(), part.text.end()};
}

}  // namespace

std::optional<std::string_view> after_prefix(std::string_view line, std::string_view example) {
  for (skip_blanks(example); !example.empty(); skip_blanks(example)) {
    skip_blanks(line);
    if (line.empty() || take_token(line) != take_token(example)) return std::nullopt;
  }
  return line;
}

std::vector<LogStream> streams_of(std::string_view text, const HeaderPrefix& header_prefix) {
  Writers writers;
  for (LogLines line({text}); line.next();) {
    if (const auto prefix = header_prefix(line.text())) writers.add(*prefix);
  }
  if (writers.names.size() < 2) return {{"", {{text}}}};
  std::vector<LogStream> streams(writers.names.size());
  std::vector<int> own_lines(streams.size());
  LogPart rest{text};
  std::size_t last = 0;
  for (LogLines line({text}); line.next();) {
    // A line that is all a message of NCCL has its prefix only in the source.
    const auto writer = writers.of(line.text().empty() ? line.source() : line.text());
    if (!writer) continue;
    last = *writer;
    extend(streams[last], {{rest.text.begin(), line.source().end()}, rest.first_line});
    rest = {{line.source().end(), text.end()}, line.number() + 1};
    // A prefix that stands on one line only counts lines or time, and names no writer.
    if (++own_lines[last] == 2) streams[last].name = writers.names[last];
  }
  extend(streams[last], rest);
  return streams;
}

}  // namespace collscope::importers
