#include "support/units.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.hpp"

namespace collscope::support {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};

constexpr double kib = 1024;
constexpr double mib = kib * kib;
constexpr double gib = mib * kib;
constexpr double tib = gib * kib;
// Whole numbers up to here are exact as doubles, and leave room for products with a rank count.
constexpr double largest_value = 9e15;

constexpr std::array<Unit, 15> size_units{{{"B", 1},
                                           {"bytes", 1},
                                           {"KiB", kib},
                                           {"MiB", mib},
                                           {"GiB", gib},
                                           {"TiB", tib},
                                           {"K", kib},
                                           {"M", mib},
                                           {"G", gib},
                                           {"T", tib},
                                           {"kB", 1e3},
                                           {"MB", 1e6},
                                           {"GB", 1e9},
                                           {"TB", 1e12},
                                           {"", 1}}};
constexpr std::array<Unit, 8> time_units{{{"ms", 1e6},
                                          {"s", 1e9},
                                          {"us", 1e3},
                                          {"ns", 1},
                                          {"min", 60e9},
                                          {"h", 3600e9},
                                          {"sec", 1e9},
                                          {"µs", 1e3}}};

// Reads the leading number and leaves the rest of the text.
double take_number(std::string_view& text, std::string_view expected) {
  text = trim(text);
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || !std::isfinite(number)) {
    throw InputError(fmt::format("\"{}\" is not {}", text, expected));
  }
  text = trim(text.substr(rest - text.data()));
  return number;
}

double parse_quantity(std::string_view text, std::span<const Unit> units,
                      std::string_view expected) {
  std::string_view unit = text;
  const double number = take_number(unit, expected);
  std::vector<std::string> names;
  for (const Unit& known : units) {
    if (to_lower(known.name) == to_lower(unit)) {
      if (number < 0) throw InputError(fmt::format("\"{}\" is negative", text));
      if (number * known.factor > largest_value) {
        throw InputError(fmt::format("\"{}\" is too large", text));
      }
      return number * known.factor;
    }
    if (!known.name.empty()) names.emplace_back(known.name);
  }
  if (unit.empty()) throw InputError(fmt::format("\"{}\" has no unit; write {}", text, expected));
  throw InputError(
      fmt::format("unknown unit \"{}\" in \"{}\"; {}", unit, text, suggest(unit, names)));
}

Progression parse_range(const std::vector<std::string>& parts, Scale scale) {
  Progression range{.from = scale.parse(parts[0]), .to = scale.parse(parts[1])};
  const std::string stride = parts.size() == 3 ? to_lower(parts[2]) : scale.doubles ? "x2" : "+1";
  if (parts.size() <= 3 && stride.starts_with('x')) {
    range.factor = parse_integer(stride.substr(1));
  } else if (parts.size() <= 3 && stride.starts_with('+')) {
    range.step = scale.parse(stride.substr(1));
  } else {
    throw InputError(
        fmt::format("\"{}\" is not a range; write FROM:TO, FROM:TO:xFACTOR or FROM:TO:+STEP",
                    fmt::join(parts, ":")));
  }
  return range;
}

std::string three_digits(double value, std::string_view unit) {
  const int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
  return fmt::format("{:.{}f} {}", value, decimals, unit);
}

}  // namespace

double parse_real(std::string_view text) {
  std::string_view rest = text;
  const double number = take_number(rest, "a number");
  if (!rest.empty()) throw InputError(fmt::format("\"{}\" is not a number", text));
  return number;
}

std::int64_t parse_integer(std::string_view text) {
  const double number = parse_real(text);
  if (number != std::floor(number)) {
    throw InputError(fmt::format("\"{}\" is not a whole number", text));
  }
  if (std::abs(number) > largest_value) throw InputError(fmt::format("\"{}\" is too large", text));
  return static_cast<std::int64_t>(number);
}

std::int64_t require_within(std::int64_t value, std::int64_t least, std::int64_t most) {
  if (least <= value && value <= most) return value;
  throw InputError(fmt::format("{} is out of range; the limits are {} and {}", value, least, most));
}

void require_case_limit(std::size_t cases) {
  if (cases > max_cases) {
    throw InputError("the experiment has more than one million cases, the limit; split it");
  }
}

void require_format(std::int64_t found, int newest) {
  if (found <= newest) return;
  throw InputError(
      fmt::format("it has format version {}, and this collscope reads up to {}; upgrade collscope",
                  found, newest));
}

double parse_share(std::string_view text) {
  constexpr std::string_view expected = "a share such as 5%";
  std::string_view rest = text;
  const double number = take_number(rest, expected);
  const bool has_sign = rest == "%";
  if (number < 0 || !(has_sign || rest.empty())) {
    throw InputError(fmt::format("\"{}\" is not {}", text, expected));
  }
  return has_sign || number >= 1 ? number / 100 : number;
}

std::int64_t parse_size_bytes(std::string_view text) {
  const double bytes = parse_quantity(text, size_units, "a size such as 4096 or \"64 KiB\"");
  if (std::abs(bytes - std::round(bytes)) > 1e-6) {
    throw InputError(fmt::format("\"{}\" is not a whole number of bytes", text));
  }
  return std::llround(bytes);
}

std::int64_t parse_time_ns(std::string_view text) {
  return std::llround(parse_quantity(text, time_units, R"(a time such as "250 ms" or "5 s")"));
}

double parse_bytes_per_second(std::string_view text) {
  const std::size_t letter = std::min(text.find_first_of("kKmMgGtT"), text.size());
  const std::string_view unit = trim(text.substr(std::min(letter + 1, text.size())));
  const bool is_bytes = unit == "B/s" || unit == "Bps";
  if (!is_bytes && unit != "bit/s" && unit != "bit" && unit != "bps" && unit != "b/s") {
    throw InputError(
        fmt::format("\"{}\" is no bandwidth; write it as 12.5GB/s or 100Gbit/s", text));
  }
  const auto thousands =
      static_cast<double>(std::string_view("kmgt").find(to_lower(text.substr(letter, 1))) + 1);
  const double rate =
      parse_real(text.substr(0, letter)) * std::pow(1e3, thousands) / (is_bytes ? 1 : 8);
  if (rate < 1 || rate > 1e18)
    throw InputError(fmt::format("{} is no bandwidth that a link can have", text));
  return rate;
}

std::vector<std::int64_t> expand(const Progression& progression) {
  const auto [from, to, factor, step] = progression;
  if (from > to) {
    throw InputError(
        fmt::format("the range runs backwards, from {} to {}; swap its ends", from, to));
  }
  if (factor < 1 || step < 0 || (step == 0 && (factor == 1 || from <= 0))) {
    throw InputError(
        "the range never advances; give a step above 0, or a factor above 1 and a start above 0");
  }
  std::vector<std::int64_t> values;
  for (std::int64_t value = from; value <= to; value = value * factor + step) {
    if (std::ssize(values) == max_cases) {
      throw InputError("the range has more than one million values, the limit on cases");
    }
    values.push_back(value);
    if (factor > 1 && value > to / factor) break;
  }
  return values;
}

std::vector<std::int64_t> parse_values(std::string_view text, Scale scale) {
  std::vector<std::int64_t> values;
  for (const std::string& item : split(text, ',')) {
    const std::vector<std::string> parts = split(item, ':');
    if (parts.size() == 1) {
      values.push_back(scale.parse(item));
    } else {
      const std::vector<std::int64_t> range = expand(parse_range(parts, scale));
      values.insert(values.end(), range.begin(), range.end());
    }
    if (std::ssize(values) > max_cases) {
      throw InputError("the list has more than one million values, the limit on cases");
    }
  }
  return values;
}

std::string format_size(std::int64_t bytes) {
  for (const char* unit : {"B", "KiB", "MiB", "GiB"}) {
    if (bytes == 0 || bytes % 1024 != 0) return fmt::format("{} {}", bytes, unit);
    bytes /= 1024;
  }
  return fmt::format("{} TiB", bytes);
}

std::string format_rough_size(double bytes) {
  if (bytes < kib) return fmt::format("{:.0f} B", bytes);
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    bytes /= kib;
    if (bytes < kib) return three_digits(bytes, unit);
  }
  return three_digits(bytes / kib, "TiB");
}

std::string format_time(double time_ns) {
  if (time_ns < 999.5) return fmt::format("{:.0f} ns", time_ns);
  if (time_ns < 999.5e3) return three_digits(time_ns / 1e3, "us");
  if (time_ns < 999.5e6) return three_digits(time_ns / 1e6, "ms");
  if (time_ns < 100e9) return three_digits(time_ns / 1e9, "s");
  const long long seconds = std::llround(time_ns / 1e9);
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  return fmt::format("{} h {} min", seconds / 3600, seconds % 3600 / 60);
}

}  // namespace collscope::support
