// What launchers, log collectors and quoting put before each line. No prefix is known by name: a
// table's header shows one, and the table's rows have one of the same shape.
#pragma once

#include <functional>

#include "formats/importers/log_lines.hpp"

namespace collscope::importers {

/// What follows a prefix of the same shape as `example`: the same punctuation, with any numbers and
/// names between. Nothing if the line has no such prefix.
std::optional<std::string_view> after_prefix(std::string_view line, std::string_view example);

/// The lines of one writer, such as one host under pdsh.
struct LogStream {
  /// Its prefix, without clock readings. Empty where the log has only one writer.
  std::string name;
  std::vector<LogPart> parts;
};

/// Gives the prefix of a line that is a table's header, and nothing for any other line.
using HeaderPrefix = std::function<std::optional<std::string_view>(std::string_view line)>;

/// Sorts out the lines of writers whose tables may be interleaved. A line of none of them goes with
/// the next line that has a writer.
std::vector<LogStream> streams_of(std::string_view text, const HeaderPrefix& header_prefix);

}  // namespace collscope::importers
