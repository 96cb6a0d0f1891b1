#include "config/count_matrix.hpp"

#include <algorithm>
#include <sstream>

#include <collscope/count_pattern.hpp>
#include <fmt/format.h>

#include "support/text.hpp"
#include "support/text_file.hpp"
#include "support/units.hpp"

namespace collscope::config {
namespace {

// nccl-tests rounds each count down to a multiple of 16 bytes, which every datatype divides.
Count read_pair_bytes(const std::string& word, double scale) {
  constexpr Count alignment = 16;
  const double bytes = support::parse_real(word) * scale;
  if (!(bytes >= 0 && bytes <= static_cast<double>(support::max_count))) {
    throw InputError(fmt::format("{}{} is no possible number of bytes", word,
                                 scale == 1 ? "" : fmt::format(" times {}", scale)));
  }
  return static_cast<Count>(bytes) / alignment * alignment;
}

CountMatrix read_matrix(const std::string& name, const fs::path& file, double scale) {
  CountMatrix matrix{name, {}, file.string() + ":1"};
  std::vector<std::vector<Count>>& rows = matrix.bytes;
  int number = 0;
  for (const std::string& line : support::split(support::read_text_file(file), '\n')) {
    ++number;
    if (line.empty() || line.starts_with('#')) continue;
    matrix.place = fmt::format("{}:{}", file.string(), number);
    support::at_place(matrix.place, [&] {
      if (line.find_first_of(",;") != std::string::npos) {
        throw InputError("separate the numbers by spaces, with no commas or semicolons");
      }
      std::vector<Count>& row = rows.emplace_back();
      std::istringstream words(line);
      for (std::string word; words >> word;) row.push_back(read_pair_bytes(word, scale));
      if (row.size() == rows.front().size()) return;
      throw InputError(fmt::format("this row has {}, and the first has {}; give one for each rank",
                                   support::plural(std::ssize(row), "number"),
                                   rows.front().size()));
    });
  }
  if (rows.empty() || rows.size() != rows.front().size()) {
    throw InputError(
        fmt::format("{}: the matrix has {} of {}; it needs a row and a column for each rank",
                    matrix.place, support::plural(std::ssize(rows), "row"),
                    support::plural(rows.empty() ? 0 : std::ssize(rows.front()), "number")));
  }
  if (std::ranges::all_of(rows, [](const auto& row) { return std::ranges::max(row) == 0; })) {
    throw InputError(
        fmt::format("every number in {} rounds down to 0, as a multiple of 16 bytes; give bytes, "
                    "or add a larger :scale=",
                    file.string()));
  }
  return matrix;
}

}  // namespace

std::string with_matrix_read(const std::string& pattern, const fs::path& directory) {
  constexpr std::string_view prefix = "matrix:";
  constexpr std::string_view scale_key = ":scale=";
  const std::size_t after_name = pattern.find_first_of("/:=", prefix.size());
  const bool has_rows = after_name != std::string::npos && pattern[after_name] == '=' &&
                        pattern.find_last_not_of("0123456789 /") == after_name;
  if (!pattern.starts_with(prefix) || has_rows) return pattern;
  const std::size_t scale_at = std::min(pattern.rfind(scale_key), pattern.size());
  const fs::path file = pattern.substr(prefix.size(), scale_at - prefix.size());
  const double scale = scale_at < pattern.size()
                           ? support::parse_real(pattern.substr(scale_at + scale_key.size()))
                           : 1;
  if (file.empty()) throw InputError("name the matrix's file: matrix:traffic.txt");
  if (!(scale > 0)) throw InputError("the matrix's scale must be above zero");
  std::string name = file.stem().string() + (scale == 1 ? "" : fmt::format("*{}", scale));
  std::ranges::replace_if(
      name, [](char c) { return c == ',' || c == ':' || c == '='; }, '-');
  const fs::path path = fs::exists(directory / file) ? directory / file : file;
  return to_string(CountPattern::of(read_matrix(name, path, scale)));
}

}  // namespace collscope::config
