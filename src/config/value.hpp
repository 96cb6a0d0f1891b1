// One value of a document, read in any of the forms that people give it. Flags arrive as strings,
// so whatever a file can say in JSON can also be said in text. Readers throw InputError.
#pragma once

#include <functional>

#include "support/json_file.hpp"
#include "support/units.hpp"

namespace collscope::config {

/// A string, number or boolean, as text.
std::string scalar_text(const support::Json& value);
/// One scalar or a list of them, each of which may be a comma-separated list itself.
std::vector<std::string> read_words(const support::Json& value);
/// Also ranges, as text or as `{"from", "to", "factor" or "step"}`.
std::vector<std::int64_t> read_numbers(const support::Json& value, support::Scale scale);
std::int64_t read_integer(const support::Json& value, std::int64_t least, std::int64_t most);
/// Above zero.
std::int64_t read_duration_ns(const support::Json& value);
bool parse_boolean(std::string_view text);

}  // namespace collscope::config
