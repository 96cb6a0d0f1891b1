#include "analysis/further_launches.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "results/remarks.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::analysis {
namespace {

// The cases of one run that need more launches. They share their launches, and so one number.
struct Shortage {
  std::vector<const results::Row*> rows;
  int launches = 0;
};

Shortage shortage_of(const std::vector<CaseChange>& changes,
                     const results::Row* CaseChange::*side) {
  Shortage shortage;
  for (const CaseChange& pair : changes) {
    const results::Row* row = pair.*side;
    const int launches = std::min(pair.enough_launches, support::max_launches);
    if (launches == 0 || row->simulated || row->estimate.value().launches >= launches) continue;
    if (pair.doubt == Doubt::few_launches && !has_too_few_launches(*row)) continue;
    shortage.rows.push_back(row);
    shortage.launches = std::max(shortage.launches, launches);
  }
  return shortage;
}

// As in `0:5,9`.
std::string ranges_of(const std::set<int>& ids) {
  std::vector<std::string> ranges;
  for (const int first : ids) {
    if (ids.contains(first - 1)) continue;
    int last = first;
    while (ids.contains(last + 1)) ++last;
    ranges.push_back(last == first ? std::to_string(first) : fmt::format("{}:{}", first, last));
  }
  return fmt::format("{}", fmt::join(ranges, ","));
}

bool can_grow(const ComparedRun& run) {
  return run.manifest.imported_by.empty() && run.manifest.tuning.is_null();
}

// Any `resume` also measures the cases that are pending.
std::string resume_line(const ComparedRun& run, const Shortage& shortage, bool is_unfinished) {
  if (!can_grow(run) || (shortage.rows.empty() && !is_unfinished)) return "";
  const std::string command =
      "  collscope resume " + support::shell_quote(run.directory.path().string());
  if (shortage.rows.empty()) return command + "\n";
  std::set<int> ids;
  for (const results::Row* row : shortage.rows) ids.insert(run.id_of(*row));
  return fmt::format("{} --launches {} --cases {}\n", command, shortage.launches, ranges_of(ids));
}

std::string cases_to_repeat(const ComparedRun& run, const Shortage& shortage) {
  if (can_grow(run) || shortage.rows.empty()) return "";
  constexpr std::size_t most_named = 10;
  std::string text =
      fmt::format("\nFor {}, run {} again until there are {} launches, and {}:\n",
                  run.directory.path().string(),
                  shortage.rows.size() == 1 ? "this case" : "these cases", shortage.launches,
                  run.manifest.tuning.is_null() ? "import all the logs together"
                                                : "use `collscope run` for that");
  for (std::size_t i = 0; i < std::min(shortage.rows.size(), most_named); ++i) {
    const results::Row& row = *shortage.rows[i];
    const std::string line =
        fmt::format("{}  {}  {}", describe(row.which.call), row.which.algorithm,
                    results::configuration_of(row, run.summary.has_several_libraries()));
    text += fmt::format("  {}\n", support::trim(line));
  }
  if (shortage.rows.size() <= most_named) return text;
  return text + fmt::format("  and {} more; see the column enough_launches of --csv\n",
                            shortage.rows.size() - most_named);
}

}  // namespace

std::string offer_launches(const ComparedRun& before, const ComparedRun& after,
                           const std::vector<CaseChange>& changes) {
  const Shortage old_shortage = shortage_of(changes, &CaseChange::before);
  const Shortage new_shortage = shortage_of(changes, &CaseChange::after);
  const bool is_unfinished = std::ranges::any_of(changes, [](const CaseChange& pair) {
    return pair.unmeasured != nullptr && pair.unmeasured->status == Status::pending;
  });
  std::string text =
      resume_line(before, old_shortage, false) + resume_line(after, new_shortage, is_unfinished);
  if (!text.empty()) {
    text.insert(0,
                "\nTo measure only what is undecided, give each command in the set-up that its run "
                "measured, and compare again:\n");
  }
  return text + cases_to_repeat(before, old_shortage) + cases_to_repeat(after, new_shortage);
}

}  // namespace collscope::analysis
