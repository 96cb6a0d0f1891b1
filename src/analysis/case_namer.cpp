#include "analysis/case_namer.hpp"

#include <algorithm>

namespace collscope::analysis {
namespace {

bool only_moves(const Call& call) {
  return !reduces(call.collective) && call.collective != Collective::barrier;
}

}  // namespace

CaseNamer::CaseNamer(const std::vector<const results::Summary*>& runs) {
  using results::Row;
  const auto varies = [&](auto value_of) {
    return std::ranges::any_of(runs, [&](const results::Summary* run) {
      std::set<decltype(value_of(run->rows.front()))> values;
      for (const Row& row : run->rows) values.insert(value_of(row));
      values.erase(std::nullopt);
      return values.size() > 1;
    });
  };
  by_library_ = varies([](const Row& row) { return std::optional(row.which.library); });
  by_settings_ = varies([](const Row& row) { return std::optional(row.which.settings); });
  by_moved_type_ = varies([](const Row& row) {
    const Call& call = row.which.call;
    return only_moves(call) ? std::optional(call.datatype) : std::nullopt;
  });
  for (const results::Summary* run : runs) {
    std::set<Name> names;
    for (const Row& row : run->rows) by_nodes_ = !names.insert((*this)(row)).second || by_nodes_;
  }
}

CaseNamer::Name CaseNamer::operator()(const results::Row& row) const {
  Call call = row.which.call;
  call.ranks_per_node = 0;
  if (!by_moved_type_ && only_moves(call)) {
    call.count = call.bytes();
    call.datatype = Datatype::uint8;
  }
  Settings settings = by_settings_ ? row.which.settings : Settings{};
  std::ranges::sort(settings);
  const std::string& library = row.is_imported() ? row.library : row.which.library;
  return {call, row.which.algorithm, by_library_ ? library : "", settings,
          by_nodes_ ? row.nodes : 0};
}

std::string title_among_runs(const results::Row& row, bool with_library) {
  const std::string settings = to_string(row.which.settings);
  return fmt::format("{}: {}{}{}", describe(row.which.call), row.which.algorithm,
                     with_library ? " on " + row.which.library : "",
                     settings.empty() ? "" : ", " + settings);
}

void refuse_ambiguous(const results::Summary& run, const results::Row& row) {
  throw InputError(fmt::format(
      "run {} has {} with {} twice, and either could be meant; choose one with --algorithms, "
      "--libraries or --settings",
      run.name, describe(row.which.call), row.which.algorithm));
}

}  // namespace collscope::analysis
