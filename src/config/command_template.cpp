#include "config/command_template.hpp"

#include <regex.h>

#include <algorithm>
#include <array>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/text.hpp"

namespace collscope::config {
namespace {

struct Placeholder {
  enum class Kind { value, if_given, unless_given };

  Kind kind = Kind::value;
  std::string name;
};

// Replaces each placeholder by what `text_for` gives.
template <class TextFor>
std::string substitute(const std::string& pattern, TextFor text_for) {
  std::string text;
  for (std::size_t at = 0; at < pattern.size();) {
    const std::size_t open = std::min(pattern.find('{', at), pattern.size());
    text += pattern.substr(at, open - at);
    if (open == pattern.size()) break;
    const std::size_t close = pattern.find('}', open);
    if (close == std::string::npos) throw InputError("a { has no closing brace");
    Placeholder it{.name = pattern.substr(open + 1, close - open - 1)};
    if (it.name.starts_with("if_")) it.kind = Placeholder::Kind::if_given;
    if (it.name.starts_with("unless_")) it.kind = Placeholder::Kind::unless_given;
    if (it.kind != Placeholder::Kind::value) it.name.erase(0, it.name.find('_') + 1);
    text += text_for(it);
    at = close + 1;
  }
  return text;
}

std::size_t uses_of(const std::string& pattern, const TemplateValues& values) {
  std::size_t uses = 1;
  substitute(pattern, [&](const Placeholder& it) {
    const std::size_t count = values.at(it.name).size();
    if ((count == 0) != (it.kind == Placeholder::Kind::unless_given)) uses = 0;
    if (uses > 0 && it.kind == Placeholder::Kind::value) uses = std::max(uses, count);
    return "";
  });
  return uses;
}

std::vector<std::string> fill(const std::vector<std::string>& patterns,
                              const TemplateValues& values, bool cuts_words) {
  std::vector<std::string> filled;
  for (const std::string& pattern : patterns) {
    const std::vector<std::string> parts =
        cuts_words ? support::split(pattern, ' ') : std::vector{pattern};
    for (std::size_t use = 0, uses = uses_of(pattern, values); use < uses; ++use) {
      for (const std::string& part : parts) {
        filled.push_back(substitute(part, [&](const Placeholder& it) {
          const std::vector<std::string>& list = values.at(it.name);
          return it.kind == Placeholder::Kind::value ? list[use % list.size()] : "";
        }));
      }
    }
  }
  std::erase(filled, "");
  return filled;
}

}  // namespace

std::vector<std::string> template_text(const std::string& text) {
  return text.empty() ? std::vector<std::string>{} : std::vector{text};
}

std::vector<std::string> template_number(std::int64_t number) {
  return template_text(number == 0 ? "" : std::to_string(number));
}

std::vector<std::string> template_condition(bool holds) {
  return template_text(holds ? "1" : "");
}

void check_template(const std::string& pattern, const std::vector<std::string>& names) {
  if (pattern.find("\u00a0") != std::string::npos) {
    throw InputError("it has a no-break space, as text from a web page may; type a plain space");
  }
  substitute(pattern, [&](const Placeholder& it) {
    if (std::ranges::count(names, it.name) > 0) return "";
    throw InputError(
        fmt::format("unknown field {{{}}}; {}", it.name, support::suggest(it.name, names)));
  });
}

std::vector<std::string> fill_lines(const std::vector<std::string>& patterns,
                                    const TemplateValues& values) {
  return fill(patterns, values, false);
}

std::vector<std::string> fill_words(const std::vector<std::string>& patterns,
                                    const TemplateValues& values) {
  return fill(patterns, values, true);
}

std::vector<std::string> search_lines(const std::string& expression, const std::string& text) {
  regex_t compiled{};
  if (const int error = regcomp(&compiled, expression.c_str(), REG_EXTENDED | REG_NEWLINE)) {
    std::array<char, 128> message{};
    regerror(error, &compiled, message.data(), message.size());
    throw std::runtime_error(message.data());
  }
  std::vector<regmatch_t> matches(compiled.re_nsub + 1);
  if (regexec(&compiled, text.c_str(), matches.size(), matches.data(), 0) != 0) matches.clear();
  regfree(&compiled);
  std::vector<std::string> groups;
  groups.reserve(matches.size());
  for (const auto [begin, end] : matches)
    groups.push_back(begin < 0 ? "" : text.substr(begin, end - begin));
  return groups;
}

}  // namespace collscope::config
