#include "config/value.hpp"

#include <algorithm>

#include "config/document.hpp"
#include "support/text.hpp"

namespace collscope::config {
namespace {

void for_each_item(const support::Json& value,
                   const std::function<void(const support::Json&)>& visit) {
  if (!value.is_array()) return visit(value);
  if (value.empty()) throw InputError("the list is empty; give a value, or leave the key out");
  std::ranges::for_each(value, visit);
}

std::vector<std::int64_t> read_range(const support::Json& object, support::Scale scale) {
  const std::vector<std::string> keys{"from", "to", "factor", "step"};
  std::map<std::string, std::string> given;
  for (const auto& [key, value] : object.items()) {
    if (std::ranges::count(keys, normal_key(key)) == 0) {
      throw InputError(
          fmt::format("unknown key \"{}\" in a range; {}", key, support::suggest(key, keys)));
    }
    given[normal_key(key)] = scalar_text(value);
  }
  if (!given.contains("from") || !given.contains("to") || given.size() == keys.size()) {
    throw InputError(R"(a range needs "from" and "to", and takes either "factor" or "step")");
  }
  std::string text = given["from"] + ":" + given["to"];
  if (given.contains("factor")) text += ":x" + given["factor"];
  if (given.contains("step")) text += ":+" + given["step"];
  return support::parse_values(text, scale);
}

}  // namespace

std::string scalar_text(const support::Json& value) {
  if (value.is_string()) return std::string(support::trim(value.get_ref<const std::string&>()));
  if (value.is_number() || value.is_boolean()) return value.dump();
  const char* kind = value.is_null() ? "null" : value.is_array() ? "a list" : "an object";
  throw InputError(fmt::format("expected a single value, not {}", kind));
}

std::vector<std::string> read_words(const support::Json& value) {
  std::vector<std::string> words;
  for_each_item(value, [&](const support::Json& item) {
    std::ranges::move(support::split(scalar_text(item), ','), std::back_inserter(words));
  });
  return words;
}

std::vector<std::int64_t> read_numbers(const support::Json& value, support::Scale scale) {
  std::vector<std::int64_t> numbers;
  for_each_item(value, [&](const support::Json& item) {
    std::ranges::copy(item.is_object() ? read_range(item, scale)
                                       : support::parse_values(scalar_text(item), scale),
                      std::back_inserter(numbers));
    if (std::ssize(numbers) > support::max_cases) {
      throw InputError("the list has more than one million values, the limit on cases");
    }
  });
  return numbers;
}

std::int64_t read_integer(const support::Json& value, std::int64_t least, std::int64_t most) {
  return support::require_within(support::parse_integer(scalar_text(value)), least, most);
}

std::int64_t read_duration_ns(const support::Json& value) {
  const std::int64_t time_ns = support::parse_time_ns(scalar_text(value));
  if (time_ns <= 0) throw InputError("the time must be above zero");
  return time_ns;
}

bool parse_boolean(std::string_view text) {
  return support::parse_choice(text, {"false", "true", "no", "yes", "0", "1"}) % 2 == 1;
}

}  // namespace collscope::config
