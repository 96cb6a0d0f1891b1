// The numbers that differ between repetitions of one set-up. Each function puts `#` in their place.
#pragma once

#include <string>
#include <string_view>

namespace collscope::importers {

/// Dates, times of day, and seconds since 1970.
std::string without_clock(std::string_view text);
/// Those, and numbers of runs, jobs and processes: `Allreduce iteration 3 of 5`, `tee run0.log`.
std::string without_counters(std::string_view line);
/// The digits of words such as `node17`.
std::string without_host_numbers(std::string_view line);
/// Every number of a path but those that are part of a word, such as `np64` or `16nodes`.
std::string path_without_counters(std::string_view path);

}  // namespace collscope::importers
