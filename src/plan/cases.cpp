#include "plan/cases.hpp"

#include <algorithm>
#include <set>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "formats/exchange/algorithm_files.hpp"
#include "model/algorithm_id.hpp"
#include "model/block_matrix.hpp"
#include "model/simulation.hpp"
#include "plan/refusals.hpp"
#include "plan/selection.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::plan {
namespace {

// Each call to which the axis applies, once for each of its values.
std::vector<Call> multiply(const std::vector<Call>& calls, const Axis& axis,
                           const std::vector<Call>& values) {
  std::vector<Call> product;
  for (const Call& call : calls) {
    if (!axis.applies(call)) {
      product.push_back(call);
      continue;
    }
    support::require_case_limit(product.size() + values.size());
    for (const Call& value : values) axis.field.copy(value, product.emplace_back(call));
  }
  return product;
}

// nccl-tests rounds each block down to a multiple of 16 bytes. Where nothing would be left, the
// count stays.
Count aligned_for(Sync sync, const Call& call, Count count) {
  if (sync != Sync::nccl_tests || !has_blocks(call.collective)) return count;
  const Count unit = Count{call.ranks} * 16 / size_bytes(call.datatype);
  return count < unit ? count : count / unit * unit;
}

std::vector<Call> calls_of(const config::Experiment& e, Collective collective,
                           site::JobShape shape) {
  // The first axis varies slowest. Whether an axis applies may depend on those before it.
  static const std::vector<const Axis*> axes =
      axes_starting_with({"groups", "background", "mode", "progress_calls", "memory", "datatype",
                          "pattern", "stride", "op", "root"});
  std::vector<Call> calls{{.collective = collective, .ranks_per_node = shape.ranks_per_node}};
  for (const Axis* axis : axes) {
    calls = multiply(calls, *axis, e.values(*axis));
    for (Call& call : calls) call.ranks = shape.ranks / call.split.groups;
    std::erase_if(calls, [&](const Call& call) {
      return call.world_ranks() != shape.ranks || call.root >= call.ranks;
    });
  }
  if (collective == Collective::barrier) return calls;

  std::vector<Call> sized;
  for (const Call& call : calls) {
    if (const CountMatrix* matrix = call.pattern.matrix) {
      // The matrix gives the size. In place, it would have to be symmetric.
      if (collective != Collective::alltoallv || call.in_place) continue;
      if (std::ssize(matrix->bytes) < call.ranks) {
        throw InputError(fmt::format(
            "{}: {} has {}, and so cannot serve {}; add rows and columns, or give --ranks {}",
            matrix->place.empty() ? e.place_of("patterns") : matrix->place, label_of(call.pattern),
            support::plural(std::ssize(matrix->bytes), "row"), support::plural(call.ranks, "rank"),
            matrix->bytes.size()));
      }
      sized.emplace_back(call).count =
          matrix->busiest_bytes(call.ranks) / size_bytes(call.datatype);
      continue;
    }
    std::set<Count> counts;
    for (const Count size : e.sizes_bytes)
      counts.insert(counts.end(),
                    aligned_for(e.method.sync, call, count_for(call, size, e.size_is_block)));
    for (const Count count : counts) sized.emplace_back(call).count = count;
    support::require_case_limit(sized.size());
  }
  return sized;
}

void check_roots(const config::Experiment& e, const std::vector<site::JobShape>& shapes,
                 std::vector<std::string>& warnings) {
  if (std::ranges::none_of(e.collectives, has_root)) return;
  const int root = std::ranges::max(e.values(&Call::root));
  const auto [fewest, most] = std::ranges::minmax(shapes);
  if (root >= most.ranks) {
    throw InputError(fmt::format("{}: there is no rank {} among {}; roots count from 0",
                                 e.place_of("roots"), root, support::plural(most.ranks, "rank")));
  }
  if (root >= fewest.ranks / std::ranges::max(e.values(&Call::split)).groups) {
    warnings.emplace_back("each rank count or group takes only the roots below its size");
  }
}

void check_skew(const config::Experiment& e, const std::vector<site::JobShape>& shapes) {
  const int ranks = std::ranges::max(shapes).ranks;
  for (const int late : e.method.skew.late_ranks) {
    if (late < ranks) continue;
    throw InputError(fmt::format("{}: there is no rank {} among {}; ranks count from 0",
                                 e.place_of("measure.skew"), late, support::plural(ranks, "rank")));
  }
}

void check_groups(const config::Experiment& e, const std::vector<site::JobShape>& shapes,
                  std::vector<std::string>& warnings) {
  for (const Split& split : e.values(&Call::split)) {
    const auto divides = [&](site::JobShape shape) { return shape.ranks % split.groups == 0; };
    if (std::ranges::none_of(shapes, divides)) {
      throw InputError(
          fmt::format("{}: no rank count divides into {} equal groups; add one that does",
                      e.place_of("groups"), split.groups));
    }
    if (!std::ranges::all_of(shapes, divides)) {
      warnings.push_back(fmt::format(
          "only rank counts that {} divides are split into that many groups", split.groups));
    }
  }
}

void check_programs(const config::Experiment& e, const std::vector<site::JobShape>& shapes) {
  const std::vector<const RegisteredAlgorithm*> programs =
      config::programs_named(e.algorithms, e.directory);
  bool fits = programs.empty();
  for (const RegisteredAlgorithm* entry : programs) {
    const ProgramFacts& facts = entry->program.value();
    if (facts.flaw)
      throw InputError(fmt::format("{} is wrong, so it is not run: {}", entry->file, *facts.flaw));
    for (const Split& split : e.values(&Call::split)) {
      fits = fits ||
             std::ranges::count(shapes, facts.ranks * split.groups, &site::JobShape::ranks) > 0;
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
  const site::Library& library;
  std::string lack{};
  /// Null unless it is one of the `mpi/` family.
  const Catalogue::Entry* entry = nullptr;
};

// Wildcards take what each library has. A name given in full is owed a row in every library.
std::vector<PlannedAlgorithm> planned_algorithms(const config::Experiment& e,
                                                 const std::vector<site::Library>& libraries) {
  Catalogue all;
  for (const site::Library& library : libraries) {
    std::ranges::copy(library.catalogue.entries, std::back_inserter(all.entries));
  }
  if (libraries.size() == 1) all.family = libraries.front().catalogue.family;
  // The usual patterns need not all match: no reference algorithm serves a scan.
  const bool is_given = e.places.contains("algorithms");
  std::vector<std::string> patterns = e.algorithms;
  if (!is_given) patterns.emplace_back("gloo/*");
  const std::vector<Selected> selected =
      select_algorithms(patterns, e.collectives, all, e.directory, is_given);
  const auto is_on_nccl = [](const Selected& it) { return abilities_of(it.name).needs_device; };
  const auto is_named_on_nccl = [&](const Selected& it) { return it.is_named && is_on_nccl(it); };
  if (std::ranges::count(e.values(&Call::memory), Memory::device) == 0 &&
      (std::ranges::all_of(selected, is_on_nccl) ||
       std::ranges::any_of(selected, is_named_on_nccl))) {
    throw InputError(R"(NCCL works on GPUs; add "memory": "device", or --memory device)");
  }
  std::vector<PlannedAlgorithm> planned;
  for (const site::Library& library : libraries) {
    for (const Selected& it : selected) {
      const auto names_family = [&](const std::string& pattern) {
        return support::to_lower(pattern).starts_with(it.name.substr(0, it.name.find('/')));
      };
      if (abilities_of(it.name).needs_own_launch &&
          std::ranges::none_of(e.algorithms, names_family))
        continue;
      const std::string lack = lack_of(it, library.catalogue);
      const bool is_librarys = AlgorithmId(it.name).family == "mpi";
      if (lack.empty() || it.is_named)
        planned.push_back({it, library, lack,
                           is_librarys ? library.catalogue.find(it.collective, it.name) : nullptr});
    }
  }
  return planned;
}

}  // namespace

std::vector<site::JobShape> job_shapes_of(const config::Experiment& e, int default_ranks) {
  std::vector<site::JobShape> shapes;
  for (const int ranks : e.ranks) shapes.push_back({ranks, 0});
  if (e.nodes.empty() && e.ranks_per_node.empty()) {
    return e.ranks.empty() ? std::vector<site::JobShape>{{default_ranks, 0}} : shapes;
  }
  for (const int nodes : e.nodes.empty() ? std::vector{1} : e.nodes) {
    for (const int per_node : e.ranks_per_node.empty() ? std::vector{1} : e.ranks_per_node) {
      if (Count{nodes} * per_node > support::max_ranks) {
        throw InputError(fmt::format("{}: {} nodes of {} ranks exceed the limit of {} ranks",
                                     e.place_of("nodes"), nodes, per_node, support::max_ranks));
      }
      shapes.push_back({nodes * per_node, per_node});
      support::require_case_limit(shapes.size());
    }
  }
  return shapes;
}

Expansion expand_cases(const config::Experiment& e, const std::vector<site::JobShape>& shapes,
                       const site::Site& site) {
  const std::vector<site::Library>& libraries = site.libraries;
  const std::vector<PlannedAlgorithm> planned =
      support::at_place(e.place_of("algorithms"), [&] { return planned_algorithms(e, libraries); });
  const std::vector<Settings> combinations = support::at_place(e.place_of("settings"), [&] {
    std::vector<const Catalogue*> catalogues;
    catalogues.reserve(libraries.size());
    for (const site::Library& library : libraries) catalogues.push_back(&library.catalogue);
    config::check_raw_settings(e.settings, catalogues);
    for (const auto& [name, values] : e.settings) {
      if (simulation_variable_of(name) == nullptr ||
          std::ranges::any_of(catalogues, &Catalogue::is_simulated))
        continue;
      throw InputError(name + R"( is a setting of simulations; add "libraries": "simgrid")");
    }
    return config::combinations_of(e.settings);
  });
  Expansion expansion;
  check_roots(e, shapes, expansion.warnings);
  check_groups(e, shapes, expansion.warnings);
  check_skew(e, shapes);
  check_programs(e, shapes);
  if (e.places.contains("patterns") && std::ranges::none_of(e.collectives, has_block_counts)) {
    expansion.warnings.emplace_back("patterns apply only to reduce_scatter and the v collectives");
  }
  const auto is_matrix = [](const CountPattern& it) { return it.matrix != nullptr; };
  if (std::ranges::any_of(e.values(&Call::pattern), is_matrix)) {
    if (std::ranges::count(e.collectives, Collective::alltoallv) == 0) {
      throw InputError(fmt::format("{}: a matrix is for alltoallv; add --collectives alltoallv",
                                   e.place_of("patterns")));
    }
    if (e.values(&Call::in_place) == std::vector{true}) {
      throw InputError(
          fmt::format("{}: a matrix has no in-place form; add false", e.place_of("in_place")));
    }
    if (e.places.contains("sizes") && std::ranges::all_of(e.values(&Call::pattern), is_matrix)) {
      expansion.warnings.emplace_back(
          "a matrix gives its own size; scale it with matrix:FILE:scale=2");
    }
  }
  if (std::ranges::max(e.values(&Call::stride)) > 1 &&
      std::ranges::all_of(e.collectives, reduces) &&
      std::ranges::none_of(e.collectives, is_one_sided)) {
    expansion.warnings.emplace_back("strides apply only to collectives that do not reduce");
  }
  const auto add_cases = [&](const Call& call) {
    const int nodes = site.nodes_for(site::JobShape::of(call));
    for (const Settings& settings : combinations) {
      for (const auto& [it, library, lack, entry] : planned) {
        if (it.collective != call.collective) continue;
        if (exchange::is_msccl_file(it.file) &&
            exchange::load_msccl(it.file).program.value().ranks != call.ranks)
          continue;
        if (call.memory == Memory::host && abilities_of(it.name).needs_device) continue;
        const Case which{call, it.name, it.file, library.name, settings};
        const bool is_simulated = library.catalogue.is_simulated();
        Refusal reason = refuse_circumstances(which, is_simulated, e.method);
        if (!reason && entry != nullptr) reason = entry->refuses(call, nodes);
        if (reason && !it.is_named) continue;
        if (!lack.empty()) reason = lack;
        if (call.memory == Memory::device && is_simulated) reason = "a simulation has no GPUs";
        if (reason) expansion.skipped[static_cast<int>(expansion.cases.size())] = *reason;
        expansion.cases.push_back(which);
      }
      support::require_case_limit(expansion.cases.size());
    }
  };
  for (const Collective collective : e.collectives) {
    const std::size_t before = expansion.cases.size();
    for (const site::JobShape shape : shapes) {
      std::ranges::for_each(calls_of(e, collective, shape), add_cases);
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
  const bool per_block = size_is_block && has_blocks(call.collective);
  const Count blocks = per_block || has_equal_blocks(call.collective) ? call.ranks : 1;
  const Count elements = size / size_bytes(call.datatype) / (per_block ? 1 : blocks);
  if (elements > support::max_count / blocks) {
    throw InputError(fmt::format("a size of {} is beyond any machine's memory; check its unit",
                                 support::format_size(size)));
  }
  if (call.collective == Collective::spmm)
    return std::max<Count>(elements / BlockMatrix::block_count, 1) * BlockMatrix::block_count;
  return size == 0 ? 0 : std::max<Count>(elements, 1) * blocks;
}

}  // namespace collscope::plan
