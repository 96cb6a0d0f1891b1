// The map of a tuning in text: one character for each octave of sizes.
#include <algorithm>
#include <bit>
#include <span>

#include <fmt/format.h>

#include "cli/views.hpp"
#include "support/text.hpp"

namespace collscope::cli {
namespace {

constexpr int first_octave = 3;
constexpr int octaves_per_label = 7;

int octave_of(Count bytes) {
  return std::max(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(bytes))) - 1,
                  first_octave);
}

class Legend {
 public:
  // Beyond the alphabet, algorithms share its last letter.
  char letter_for(const rules::Decision& decision) {
    const std::string& name = decision.rule->algorithm;
    const auto position = std::ranges::find(names_, name) - names_.begin();
    if (position == std::ssize(names_)) names_.push_back(name);
    return letter_at(position, decision.basis == rules::Basis::measured ? 'A' : 'a');
  }
  std::string text() const {
    std::string text;
    for (Count i = 0; i < std::ssize(names_); ++i)
      text += fmt::format("  {} {}\n", letter_at(i, 'A'), names_[i]);
    return text;
  }

 private:
  static char letter_at(Count position, char first) {
    return static_cast<char>(first + std::min<Count>(position, 25));
  }

  std::vector<std::string> names_;
};

std::string title_of_map(const rules::Series& series) {
  return rules::function_name(series) +
         (series.memory == Memory::device ? " in device memory" : "");
}

std::string one_map(std::span<const rules::Region> regions) {
  int last_octave = first_octave;
  for (const rules::Region& it : regions)
    last_octave = std::max(last_octave,
                           octave_of(it.to_bytes == rules::any_size ? it.from_bytes : it.to_bytes));
  std::string ruler;
  for (int octave = first_octave; octave <= last_octave; octave += octaves_per_label)
    ruler += fmt::format("{:<{}}", "|" + support::format_size(Count{1} << octave),
                         2 * octaves_per_label);
  const bool has_sizes = regions[0].from_bytes > 1 || regions[0].to_bytes != rules::any_size ||
                         last_octave > first_octave;
  Table table{{"ranks", "nodes",
               has_sizes && regions[0].series.collective != Collective::barrier
                   ? std::string(support::trim(ruler))
                   : "any size"}};
  Legend legend;
  for (auto it = regions.begin(); it != regions.end();) {
    const rules::Region& block = *it;
    std::string row;
    for (int octave = first_octave; octave <= last_octave; ++octave) row += ". ";
    for (; it != regions.end() && it->series == block.series; ++it) {
      for (int octave = octave_of(it->from_bytes);
           octave <= std::min(octave_of(it->to_bytes), last_octave); ++octave) {
        // An octave shows what its first size gets or, if that is the default, any rule within it.
        char& cell = row[2 * static_cast<std::size_t>(octave - first_octave)];
        if (cell == '.' || (it->from_bytes <= Count{1} << octave))
          cell = legend.letter_for(it->decision);
      }
    }
    row.pop_back();
    table.rows.push_back({rules::describe_range(block.series.ranks, block.most_ranks),
                          cell_if(block.series.nodes > 0,
                                  rules::describe_range(block.series.nodes, block.most_nodes)),
                          row});
  }
  return fmt::format("{}:\n{}{}\n", title_of_map(regions[0].series), render_compact(table),
                     legend.text());
}

}  // namespace

std::string render_map(const std::vector<rules::Region>& regions) {
  if (regions.empty()) return "Every job gets the library's defaults.\n";
  std::string text;
  for (auto first = regions.begin(); first != regions.end();) {
    const auto last = std::find_if(first, regions.end(), [&](const rules::Region& it) {
      return title_of_map(it.series) != title_of_map(first->series);
    });
    text += one_map({first, last});
    first = last;
  }
  return text +
         "A capital is measured, a small letter is predicted, and a dot is the library's default.\n"
         "--all gives the exact sizes, and --ranks with --sizes answers for one job.\n";
}

}  // namespace collscope::cli
