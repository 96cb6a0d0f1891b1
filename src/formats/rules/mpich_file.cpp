// MPICH's selection tree. The file replaces the built-in tree whole, so ours is the installed
// library's with branches put in front. MPICH checks no restriction of what a file chooses.
#include <algorithm>
#include <bit>

#include "formats/rules/writers.hpp"
#include "model/algorithm_id.hpp"
#include "support/json_file.hpp"
#include "support/text.hpp"

namespace collscope::rules {
namespace {

using support::Json;

struct MpichAlgorithms {
  Collective collective;
  /// This and the next two are lists separated by spaces.
  const char* algorithms;
  /// Tests that must hold: `NAME=yes`, or `!count<pow2` for the opposite of that test.
  const char* guards;
  /// Every parameter must be given, since MPICH leaves the others uninitialised. `k` and
  /// `chunk_size` take the radix and the segment.
  const char* parameters = "";
};

// The allow-list, from src/mpi/coll of 4.0 and 5.0. allgatherv's `ring` cuts blocks by each rank's
// own datatype. allgather's `recexch_*` and alltoall's `k_brucks` are wrong where the send and
// receive types differ. Both reduce_scatters' `pairwise` overwrite the rest of a buffer in place.
// The size of an alltoallv differs between ranks, so its rules could not be confined to any.
constexpr std::array<MpichAlgorithms, 22> mpich_allow_list{{
    {Collective::allreduce, "recursive_doubling", ""},
    {Collective::allreduce, "reduce_scatter_allgather", "is_op_built_in=yes !count<pow2"},
    {Collective::allreduce, "recursive_multiplying", "is_commutative=yes", "k"},
    {Collective::allreduce, "ring", "is_commutative=yes"},
    {Collective::allreduce, "recexch k_reduce_scatter_allgather", "is_commutative=yes",
     "k single_phase_recv"},
    {Collective::allreduce, "tree", "is_commutative=yes",
     "tree_type k chunk_size buffer_per_child"},
    {Collective::bcast, "binomial scatter_recursive_doubling_allgather scatter_ring_allgather", ""},
    {Collective::bcast, "tree", "", "tree_type k is_non_blocking"},
    {Collective::bcast, "pipelined_tree", "",
     "tree_type k is_non_blocking chunk_size recv_pre_posted"},
    {Collective::reduce, "binomial", ""},
    {Collective::reduce, "reduce_scatter_gather", "is_op_built_in=yes !count<pow2"},
    {Collective::allgather, "brucks recursive_doubling ring", ""},
    {Collective::allgather, "k_brucks", "", "k"},
    {Collective::allgatherv, "brucks recursive_doubling", ""},
    {Collective::alltoall, "brucks pairwise scattered", ""},
    {Collective::reduce_scatter, "recursive_halving", "is_commutative=yes"},
    {Collective::reduce_scatter, "recursive_doubling", ""},
    {Collective::reduce_scatter_block, "recursive_halving", "is_commutative=yes"},
    {Collective::reduce_scatter_block, "recursive_doubling", ""},
    {Collective::barrier, "dissemination", ""},
    {Collective::barrier, "k_dissemination", "", "k"},
    {Collective::barrier, "recexch", "", "k single_phase_recv"},
}};

const MpichAlgorithms* allow_list_entry(Collective collective, const std::string& name) {
  for (const MpichAlgorithms& allowed : mpich_allow_list) {
    if (allowed.collective == collective && is_among(name, allowed.algorithms)) return &allowed;
  }
  return nullptr;
}

Json leaf_for(const Rule& rule, const MpichAlgorithms& allowed, const Catalogue& catalogue) {
  const Catalogue::Entry& entry = *catalogue.find(rule.series.collective, rule.algorithm);
  const Arguments arguments(entry.parameters, AlgorithmId(rule.algorithm).parameters());
  Json parameters = Json::object();
  for (const std::string& name : support::split(allowed.parameters, ' ')) {
    Count value = name == "is_non_blocking" ? 1 : 0;
    if (name == "k") value = arguments.has("radix") ? arguments["radix"] : 2;
    if (name == "chunk_size" && arguments.has("segment")) value = arguments["segment"];
    if (!name.empty()) parameters[fmt::format("{}={}", name, value)] = Json::object();
  }
  std::string collective(name_of(rule.series.collective));
  collective[0] = static_cast<char>(std::toupper(collective[0]));
  return {{fmt::format("algorithm=MPIR_{}_intra_{}", collective, AlgorithmId(entry.name).name),
           parameters}};
}

Json guarded(const Rule& rule, const Catalogue& catalogue, const Json& otherwise) {
  const MpichAlgorithms& allowed = *allow_list_entry(rule.series.collective, rule.algorithm);
  Json tree = leaf_for(rule, allowed, catalogue);
  for (const std::string& guard : support::split(allowed.guards, ' ')) {
    if (guard.empty()) continue;
    if (guard == "!count<pow2") {
      tree = {{"count<pow2", otherwise}, {"count=any", tree}};
    } else {
      tree = {{guard, tree}, {guard.substr(0, guard.find('=')) + "=no", otherwise}};
    }
  }
  return tree;
}

Json size_branches(const std::vector<Rule>& rules, const Catalogue& catalogue,
                   const Json& otherwise) {
  const Series& series = rules.front().series;
  if (series.collective == Collective::barrier) return guarded(rules.front(), catalogue, otherwise);
  const bool by_block = series.collective == Collective::alltoall;
  const std::string key =
      has_blocks(series.collective) && !by_block ? "total_msg_size" : "avg_msg_size";
  const auto up_to = [&](Count bytes) {
    return fmt::format(
        "{}<={}", key,
        std::min<Count>(bytes / (by_block ? series.ranks : 1), std::numeric_limits<int>::max()));
  };
  Json branches = Json::object();
  Count next = 0;
  for (const Rule& rule : rules) {
    if (rule.from_bytes > next) branches.emplace(up_to(rule.from_bytes - 1), Json(otherwise));
    branches.emplace(up_to(rule.to_bytes), guarded(rule, catalogue, otherwise));
    next = rule.to_bytes == any_size ? any_size : rule.to_bytes + 1;
  }
  branches[key + "=any"] = otherwise;
  if (!by_block) return branches;
  // This test comes first, because the size is taken from the send arguments even in place.
  return {{"is_sendbuf_inplace=yes", otherwise}, {"is_sendbuf_inplace=no", branches}};
}

// Intercommunicators have a branch of their own, which stays as it is.
Json& intra_branch_of(Json& tree, Collective collective) {
  return tree.at(fmt::format("collective={}", name_of(collective))).at("comm_type=intra");
}

}  // namespace

Refusal refuse_in_mpich_file(const Catalogue& catalogue, const Series& series,
                             const std::string& name) {
  if (catalogue.selection_tree.empty()) return "MPICH's own selection tree was not found to patch";
  if (allow_list_entry(series.collective, name) == nullptr) return not_on_the_list;
  // A rule for a range of rank counts is refused too, so this needs no test in the tree.
  if ((series.collective == Collective::allgather || series.collective == Collective::allgatherv) &&
      is_among(name, "recursive_doubling") &&
      !std::has_single_bit(static_cast<unsigned>(series.ranks))) {
    return "MPICH aborts in it unless the number of ranks is a power of two";
  }
  if (AlgorithmId(name).parameters().contains("window")) {
    return "MPICH's tree cannot set a window";
  }
  return std::nullopt;
}

void recover_mpich_catalogue(const RulesByCollective& grouped, const std::string& text,
                             Catalogue& catalogue) {
  support::require_shallow(text);
  Json tree = Json::parse(text);
  for (const auto& [collective, by_ranks] : grouped) {
    Json& intra = intra_branch_of(tree, collective);
    intra = Json(intra.at("comm_size=any"));
  }
  catalogue.selection_tree = tree.dump();
}

void write_mpich_file(const RulesByCollective& grouped, const Catalogue& catalogue,
                      LibraryFiles& files) {
  Json tree = Json::parse(catalogue.selection_tree);
  for (const auto& [collective, by_ranks] : grouped) {
    Json& intra = intra_branch_of(tree, collective);
    const Json original = intra;
    intra = Json::object();
    for (const auto& [ranks, rules] : by_ranks) {
      intra[fmt::format("comm_size<{}", ranks)] = original;
      intra[fmt::format("comm_size<={}", rules.front().most_ranks())] =
          size_branches(rules, catalogue, original);
    }
    intra["comm_size=any"] = original;
    // The rules were measured with this setting. Without it, the device's own collectives take
    // precedence over the tree.
    files.variables[fmt::format("MPIR_CVAR_{}_DEVICE_COLLECTIVE",
                                support::to_upper(name_of(collective)))] = "0";
  }
  std::string& text = files.contents[mpich_file] = support::to_text(tree, 1);
  // MPICH maps the file and reads up to a zero byte, which a full last page would lack.
  if (text.size() % 4096 == 0) text += '\n';
  files.file_variables["MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE"] = mpich_file;
}

}  // namespace collscope::rules
