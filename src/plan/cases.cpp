#include "plan/cases.hpp"

#include <algorithm>
#include <set>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "formats/exchange/algorithm_files.hpp"
#include "model/algorithm_id.hpp"
#include "model/block_matrix.hpp"
#include "plan/refusals.hpp"
#include "plan/selection.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

// Each call once for every value of one field.
template <class Field, class Values>
void multiply(std::vector<Call>& calls, Field Call::*field, const Values& values) {
  require_case_limit(calls.size() * values.size());
  std::vector<Call> product;
  for (const Call& call : calls) {
    for (const Field value : values) product.emplace_back(call).*field = value;
  }
  calls = std::move(product);
}

std::vector<Call> calls_of(const Experiment& e, Collective collective, JobShape allocation) {
  std::vector<Call> calls;
  for (const Split& split : e.groups) {
    if (allocation.ranks % split.groups != 0) continue;
    calls.push_back({.collective = collective,
                     .ranks = allocation.ranks / split.groups,
                     .ranks_per_node = allocation.ranks_per_node,
                     .split = split});
  }
  multiply(calls, &Call::background, e.backgrounds);
  multiply(calls, &Call::mode, e.modes);
  multiply(calls, &Call::progress_calls, e.progress_calls);
  std::erase_if(calls, [&](const Call& call) {
    return call.mode == Mode::blocking && call.progress_calls != e.progress_calls[0];
  });
  for (Call& call : calls)
    call.progress_calls = call.mode == Mode::blocking ? 0 : call.progress_calls;
  if (collective == Collective::barrier) return calls;
  multiply(calls, &Call::memory, e.memory);
  multiply(calls, &Call::datatype, e.datatypes);
  if (has_block_counts(collective)) multiply(calls, &Call::pattern, e.patterns);
  // MPI defines its operators on predefined datatypes only.
  if (collective == Collective::accumulate ||
      (!reduces(collective) && collective != Collective::spmm))
    multiply(calls, &Call::stride, e.strides);
  if (reduces(collective)) multiply(calls, &Call::op, e.ops);
  if (has_root(collective)) multiply(calls, &Call::root, e.roots);
  std::erase_if(calls, [](const Call& call) { return call.root >= call.ranks; });
  if (has_in_place_form(collective)) multiply(calls, &Call::in_place, e.in_place);

  std::vector<Call> sized;
  for (const Call& call : calls) {
    std::set<Count> counts;
    for (const Count size : e.sizes_bytes) counts.insert(count_for(call, size, e.size_is_block));
    for (const Count count : counts) sized.emplace_back(call).count = count;
    require_case_limit(sized.size());
  }
  return sized;
}

void check_roots(const Experiment& e, const std::vector<JobShape>& allocations,
                 std::vector<std::string>& warnings) {
  if (std::ranges::none_of(e.collectives, has_root)) return;
  const int root = std::ranges::max(e.roots);
  const auto [fewest, most] = std::ranges::minmax(allocations);
  if (root >= most.ranks) {
    throw InputError(fmt::format("{}: there is no rank {} among {}; roots count from 0",
                                 e.place_of("roots"), root, plural(most.ranks, "rank")));
  }
  if (root >= fewest.ranks / std::ranges::max(e.groups).groups) {
    warnings.emplace_back("each rank count or group takes only the roots below its size");
  }
}

void check_skew(const Experiment& e, const std::vector<JobShape>& allocations) {
  const int ranks = std::ranges::max(allocations).ranks;
  for (const int late : e.method.skew.late_ranks) {
    if (late < ranks) continue;
    throw InputError(fmt::format("{}: there is no rank {} among {}; ranks count from 0",
                                 e.place_of("measure.skew"), late, plural(ranks, "rank")));
  }
}

void check_groups(const Experiment& e, const std::vector<JobShape>& allocations,
                  std::vector<std::string>& warnings) {
  for (const Split& split : e.groups) {
    const auto divides = [&](JobShape allocation) { return allocation.ranks % split.groups == 0; };
    if (std::ranges::none_of(allocations, divides)) {
      throw InputError(
          fmt::format("{}: no rank count divides into {} equal groups; add one that does",
                      e.place_of("groups"), split.groups));
    }
    if (!std::ranges::all_of(allocations, divides)) {
      warnings.push_back(fmt::format(
          "only rank counts that {} divides are split into that many groups", split.groups));
    }
  }
}

void check_programs(const Experiment& e, const std::vector<JobShape>& allocations) {
  const std::vector<const RegisteredAlgorithm*> programs =
      programs_named(e.algorithms, e.directory);
  bool fits = programs.empty();
  for (const RegisteredAlgorithm* entry : programs) {
    const ProgramFacts& facts = entry->program.value();
    if (facts.flaw)
      throw InputError(fmt::format("{} is wrong, so it is not run: {}", entry->file, *facts.flaw));
    for (const Split& split : e.groups) {
      fits =
          fits || std::ranges::count(allocations, facts.ranks * split.groups, &JobShape::ranks) > 0;
    }
  }
  if (fits) return;
  throw InputError(fmt::format(
      "{0}: ngpus is {1}, and the experiment has no case of so many ranks; give --ranks {1}",
      programs[0]->file, programs[0]->program.value().ranks));
}

// An algorithm in one library, with the reason if that lacks it.
struct PlannedAlgorithm {
  Selected selected;
  const Library& library;
  std::string lack{};
};

// Wildcards take what each library has. A name given in full is owed a row in every library.
std::vector<PlannedAlgorithm> entrants_of(const Experiment& e,
                                          const std::vector<Library>& libraries) {
  Catalogue all;
  for (const Library& library : libraries) {
    all.entries.insert(all.entries.end(), library.catalogue.entries.begin(),
                       library.catalogue.entries.end());
  }
  if (libraries.size() == 1) all.family = libraries.front().catalogue.family;
  // The usual patterns need not all match: no reference algorithm serves a scan.
  const bool is_given = e.places.contains("algorithms");
  const std::vector<Selected> selected =
      select_algorithms(e.algorithms, e.collectives, all, e.directory, is_given);
  const auto is_on_nccl = [](const Selected& it) { return abilities_of(it.name).needs_device; };
  const auto is_named_on_nccl = [&](const Selected& it) { return it.is_named && is_on_nccl(it); };
  if (std::ranges::count(e.memory, Memory::device) == 0 &&
      (std::ranges::all_of(selected, is_on_nccl) ||
       std::ranges::any_of(selected, is_named_on_nccl))) {
    throw InputError(R"(NCCL works on GPUs; add "memory": "device", or --memory device)");
  }
  std::vector<PlannedAlgorithm> entrants;
  for (const Library& library : libraries) {
    for (const Selected& it : selected) {
      const auto names_family = [&](const std::string& pattern) {
        return to_lower(pattern).starts_with(it.name.substr(0, it.name.find('/')));
      };
      if (abilities_of(it.name).needs_own_launch &&
          std::ranges::none_of(e.algorithms, names_family))
        continue;
      const std::string lack = lack_of(it, library.catalogue);
      if (lack.empty() || it.is_named) entrants.push_back({it, library, lack});
    }
  }
  return entrants;
}

template <class Action>
auto at_key(const Experiment& e, const char* key, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", e.place_of(key), error.what()));
  }
}

}  // namespace

std::vector<JobShape> allocations_of(const Experiment& e, int default_ranks) {
  std::vector<JobShape> allocations;
  for (const int ranks : e.ranks) allocations.push_back({ranks, 0});
  if (e.nodes.empty() && e.ranks_per_node.empty()) {
    return e.ranks.empty() ? std::vector<JobShape>{{default_ranks, 0}} : allocations;
  }
  for (const int nodes : e.nodes.empty() ? std::vector{1} : e.nodes) {
    for (const int per_node : e.ranks_per_node.empty() ? std::vector{1} : e.ranks_per_node) {
      if (Count{nodes} * per_node > max_ranks) {
        throw InputError(fmt::format("{}: {} nodes of {} ranks exceed the limit of {} ranks",
                                     e.place_of("nodes"), nodes, per_node, max_ranks));
      }
      allocations.push_back({nodes * per_node, per_node});
      require_case_limit(allocations.size());
    }
  }
  return allocations;
}

Expansion expand_cases(const Experiment& e, const std::vector<JobShape>& allocations,
                       const std::vector<Library>& libraries) {
  const std::vector<PlannedAlgorithm> entrants =
      at_key(e, "algorithms", [&] { return entrants_of(e, libraries); });
  const std::vector<Settings> combinations = at_key(e, "settings", [&] {
    std::vector<const Catalogue*> catalogues;
    catalogues.reserve(libraries.size());
    for (const Library& library : libraries) catalogues.push_back(&library.catalogue);
    check_raw_settings(e.settings, catalogues);
    if (std::ranges::count(e.settings, "platform", &SettingAxis::name) > 0 &&
        std::ranges::none_of(catalogues, &Catalogue::is_simulated)) {
      throw InputError(R"(platform is a setting of simulations; add "libraries": "simgrid")");
    }
    return combinations_of(e.settings);
  });
  Expansion expansion;
  check_roots(e, allocations, expansion.warnings);
  check_groups(e, allocations, expansion.warnings);
  check_skew(e, allocations);
  check_programs(e, allocations);
  if (e.places.contains("patterns") && std::ranges::none_of(e.collectives, has_block_counts)) {
    expansion.warnings.emplace_back("patterns apply only to reduce_scatter and the v collectives");
  }
  if (std::ranges::max(e.strides) > 1 && std::ranges::all_of(e.collectives, reduces) &&
      std::ranges::none_of(e.collectives, is_one_sided)) {
    expansion.warnings.emplace_back("strides apply only to collectives that do not reduce");
  }
  const auto add_rivals = [&](const Call& call) {
    for (const Settings& settings : combinations) {
      for (const auto& [it, library, lack] : entrants) {
        if (it.collective != call.collective) continue;
        if (is_msccl_file(it.file) && load_msccl(it.file).program.value().ranks != call.ranks)
          continue;
        if (call.memory == Memory::host && abilities_of(it.name).needs_device) continue;
        const Case which{call, it.name, it.file, library.name, settings};
        const bool is_simulated = library.catalogue.is_simulated();
        Refusal reason = refuse_circumstances(which, is_simulated);
        if (reason && !it.is_named) continue;
        if (!lack.empty()) reason = lack;
        if (call.memory == Memory::device && is_simulated) reason = "a simulation has no GPUs";
        if (reason) expansion.skipped[static_cast<int>(expansion.cases.size())] = *reason;
        expansion.cases.push_back(which);
      }
      require_case_limit(expansion.cases.size());
    }
  };
  for (const Collective collective : e.collectives) {
    const std::size_t before = expansion.cases.size();
    for (const JobShape allocation : allocations) {
      std::ranges::for_each(calls_of(e, collective, allocation), add_rivals);
    }
    if (expansion.cases.size() == before) {
      expansion.warnings.push_back(fmt::format(
          "none of the algorithms and roots is one of {}, which is left out", name_of(collective)));
    }
  }
  if (expansion.cases.empty()) {
    throw InputError(
        "the experiment has no case; check its roots against its groups, and its algorithms "
        "against its modes");
  }
  return expansion;
}

Count count_for(const Call& call, Count size, bool size_is_block) {
  constexpr Count largest_count = Count{1} << 50U;
  const bool per_block = size_is_block && has_blocks(call.collective);
  const Count blocks = per_block || has_equal_blocks(call.collective) ? call.ranks : 1;
  const Count elements = size / size_bytes(call.datatype) / (per_block ? 1 : blocks);
  if (elements > largest_count / blocks) {
    throw InputError(fmt::format("a size of {} is beyond any machine's memory; check its unit",
                                 format_size(size)));
  }
  if (call.collective == Collective::spmm)
    return std::max<Count>(elements / BlockMatrix::block_count, 1) * BlockMatrix::block_count;
  return size == 0 ? 0 : std::max<Count>(elements, 1) * blocks;
}

}  // namespace collscope
