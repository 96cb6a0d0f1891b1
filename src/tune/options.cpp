#include "tune/options.hpp"

#include "formats/exchange/algorithm_files.hpp"
#include "formats/rules/library_files.hpp"
#include "model/algorithm_id.hpp"
#include "model/nccl_names.hpp"
#include "schedule/deployment.hpp"

namespace collscope::tune {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UsedSizes, function, ranks, shares)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TuningOptions, margin, commutative, any_bits,
                                                preload, extrapolate, used_sizes, grid_cases)

namespace {

Refusal refuse_in_pytorch(const Case& which) {
  using enum Collective;
  const Collective collective = which.call.collective;
  if (collective == alltoall) return "the PyTorch back end makes it an alltoallv, so tune that";
  if (collective == barrier) return "in the PyTorch back end, it is the meeting before every call";
  if (is_scan(collective) || collective == allgatherv || collective == gatherv ||
      collective == scatterv)
    return "PyTorch has no such collective on Gloo";
  if (which.call.mode != Mode::blocking)
    return "the PyTorch back end runs all calls as blocking ones";
  if (AlgorithmId(which.algorithm).family == "gloo")
    return "PyTorch cannot choose among Gloo's algorithms";
  return std::nullopt;
}

}  // namespace

support::Json to_json(const TuningOptions& options) {
  return nlohmann::json(options);
}

TuningOptions parse_tuning_options(const support::Json& json) {
  try {
    return nlohmann::json(json).get<TuningOptions>();
  } catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("manifest.json is damaged: {}", error.what()));
  }
}

void require_tunable_setting(const std::string& name) {
  if (!rules::forces_an_algorithm(name)) return;
  throw InputError(fmt::format(
      "the setting {} would force an algorithm on calls that were never checked; give {}/* "
      "algorithms to --algorithms instead",
      name, name.starts_with("NCCL_") ? "nccl" : "mpi"));
}

bool is_baseline(const Case& which) {
  return which.algorithm ==
         (which.call.memory == Memory::device ? nccl_default : default_algorithm);
}

Refusal refuse_deployment(const Case& which, const Catalogue& catalogue,
                          const TuningOptions& options) {
  const std::string& name = which.algorithm;
  const Collective collective = which.call.collective;
  const Mode mode = which.call.mode;
  if (!is_mpi_collective(collective)) return "rules are for collectives";
  if (mode != Mode::blocking && (has_block_counts(collective) || !options.preload)) {
    return "only the preload library has rules for calls that do not block, and none for uneven "
           "ones";
  }
  if (catalogue.family == LibraryFamily::gloo && which.call.memory == Memory::host) {
    if (Refusal reason = refuse_in_pytorch(which)) return reason;
  }
  if (is_baseline(which)) return std::nullopt;
  const bool is_on_device = which.call.memory == Memory::device;
  // A rules file cannot choose a component, but the preload library can hand calls to one.
  if (AlgorithmId(name).family == (is_on_device ? "nccl" : "mpi") &&
      !abilities_of(name).is_component) {
    if (mode != Mode::blocking) return "the library's rules are for blocking calls";
    return rules::refuse_in_file(catalogue, {collective, which.call.ranks, 0, which.call.memory},
                                 name, options.commutative);
  }
  if (is_on_device) return "in device memory, only nccl/* can be given to applications";
  if (!options.preload) return "it needs the preload library, and --no-preload is given";
  if (!which.file.empty() && !exchange::is_msccl_file(which.file))
    return "the preload library loads no shared libraries";
  exchange::load_algorithm_file(which.file);
  if (Refusal reason = refuse_preloading(collective, mode, name)) return reason;
  if (!options.any_bits && !gives_same_bits(collective, name)) {
    return "ranks may get different last bits from it; see --any-bits";
  }
  return std::nullopt;
}

}  // namespace collscope::tune
