// Numbers as people write them. The parsers throw InputError.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace collscope::support {

inline constexpr std::int64_t max_ranks = 1 << 20;
/// Of one call's elements, so that sums of their bytes stay far from overflow.
inline constexpr std::int64_t max_count = std::int64_t{1} << 50U;
inline constexpr std::int64_t max_cases = 1'000'000;
inline constexpr int max_launches = 10'000;

std::int64_t parse_integer(std::string_view text);
/// Returns `value`.
std::int64_t require_within(std::int64_t value, std::int64_t least, std::int64_t most);
void require_case_limit(std::size_t cases);
/// Refuses a file whose format is newer than this release.
void require_format(std::int64_t found, int newest);
double parse_real(std::string_view text);
/// `5%` or `0.05`. A bare number from 1 on can only mean per cent.
double parse_share(std::string_view text);
/// `4096`, `4K`, `4k` and `4 KiB` are 4096; `4 kB` is 4000.
std::int64_t parse_size_bytes(std::string_view text);
/// `250 ms`, `5 s`, `2 h`. The unit is required.
std::int64_t parse_time_ns(std::string_view text);

/// `12.5 GB/s` or `100 Gbit/s`, with k, M, G or T. The unit is required.
double parse_bytes_per_second(std::string_view text);

/// The values from `from` up to `to`, each `factor` times the last plus `step`.
struct Progression {
  std::int64_t from = 0;
  std::int64_t to = 0;
  std::int64_t factor = 1;
  std::int64_t step = 0;
};
std::vector<std::int64_t> expand(const Progression& progression);

/// How the values of one kind of axis are read.
struct Scale {
  std::int64_t (*parse)(std::string_view);
  /// Whether a range that names no stride doubles; otherwise it counts.
  bool doubles;
};
inline constexpr Scale size_scale{parse_size_bytes, true};
inline constexpr Scale integer_scale{parse_integer, false};

/// A comma-separated list of values and ranges: `FROM:TO`, `FROM:TO:xFACTOR`, `FROM:TO:+STEP`.
std::vector<std::int64_t> parse_values(std::string_view text, Scale scale);

/// Exact, in the largest binary unit that divides it: `64 KiB`, `1000 B`.
std::string format_size(std::int64_t bytes);
/// Three significant digits: `1.5 GiB`.
std::string format_rough_size(double bytes);
/// Three significant digits: `412 ns`, `1.25 ms`, `3 min 20 s`.
std::string format_time(double time_ns);

}  // namespace collscope::support
