// The patterns from which a site file builds the command lines of launchers and schedulers.
//
// `{NAME}` stands for a value. A pattern is left out if one of its values is empty, and is repeated
// for a value that is a list. `{if_NAME}` and `{unless_NAME}` add no text, and only decide whether
// the pattern is used.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace collscope::config {

using TemplateValues = std::map<std::string, std::vector<std::string>>;

/// The value for a text or a number that may be absent, as "" or 0, and for a condition.
std::vector<std::string> template_text(const std::string& text);
std::vector<std::string> template_number(std::int64_t number);
std::vector<std::string> template_condition(bool holds);

/// Throws InputError for a name that is not among `names`, or a brace without its partner.
void check_template(const std::string& pattern, const std::vector<std::string>& names);

/// One text for each use of a pattern.
std::vector<std::string> fill_lines(const std::vector<std::string>& patterns,
                                    const TemplateValues& values);
/// Cuts the patterns at their own spaces, so that a value is never cut.
std::vector<std::string> fill_words(const std::vector<std::string>& patterns,
                                    const TemplateValues& values);

/// The groups of a regular expression in the first line that it matches, with the whole match in
/// front; empty if there is none. Throws std::runtime_error for a broken expression.
std::vector<std::string> search_lines(const std::string& expression, const std::string& text);

}  // namespace collscope::config
