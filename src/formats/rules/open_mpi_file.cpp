// The dynamic rules of Open MPI's `tuned`, in the plain form that every version reads, and in
// the JSON form of Open MPI 6.
#include <algorithm>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/rules/writers.hpp"
#include "model/algorithm_id.hpp"
#include "support/json_file.hpp"
#include "support/text.hpp"

namespace collscope::rules {
namespace {

// COLLTYPE_T of coll_base_functions.h.
int rule_id_of(Collective collective) {
  constexpr std::array in_order{"allgather",      "allgatherv",
                                "allreduce",      "alltoall",
                                "alltoallv",      "alltoallw",
                                "barrier",        "bcast",
                                "exscan",         "gather",
                                "gatherv",        "reduce",
                                "reduce_scatter", "reduce_scatter_block",
                                "scan",           "scatter",
                                "scatterv"};
  return static_cast<int>(std::ranges::find(in_order, name_of(collective)) - in_order.begin());
}

struct TunedAlgorithms {
  Collective collective;
  /// Both lists are separated by spaces.
  const char* safe;
  /// These reorder operands without asking the operator.
  const char* safe_if_commutative = "";
};

// From ompi/mca/coll/base of 4.1 and 5.0. The other broadcasts cut the message by each rank's own
// datatype. reduce_scatter's `non-overlapping` overwrites the rest of a buffer in place.
constexpr std::array<TunedAlgorithms, 6> open_mpi_allow_list{{
    {Collective::allreduce, "basic_linear nonoverlapping recursive_doubling rabenseifner",
     "ring segmented_ring"},
    {Collective::bcast, "basic_linear chain pipeline binary_tree binomial knomial"},
    {Collective::reduce, "linear in-order_binary rabenseifner", "chain pipeline binary binomial"},
    {Collective::reduce_scatter, "butterfly", "recursive_halving ring"},
    {Collective::reduce_scatter_block,
     "basic_linear recursive_doubling recursive_halving butterfly"},
    {Collective::barrier, "linear double_ring recursive_doubling bruck two_proc tree"},
}};

// From coll_tuned_decision_dynamic.c. Where it reads an argument that MPI ignores, ranks can choose
// different rules and hang, and a null pointer for the datatype crashes.
const char* flaw_of_size_key(Collective collective) {
  using enum Collective;
  if (collective == scan || collective == exscan || collective == alltoallv) {
    return "Open MPI's rules for this collective cannot be confined to the sizes that were checked";
  }
  return "Open MPI picks a rule for this collective by send arguments that MPI may ignore, so "
         "ranks could disagree";
}

struct StoredLine {
  int algorithm = 0;
  Count fanout = 0;
  Count segment_bytes = 0;
};
// By the collective's id, the rank count and the first size.
using StoredLines = std::map<std::tuple<int, int, Count>, StoredLine>;

StoredLines parse_open_mpi_file(const std::string& text) {
  std::stringstream numbers;
  for (const std::string& line : support::split(text, '\n'))
    numbers << line.substr(0, line.find('#')) << ' ';
  const auto next = [&] {
    int number = 0;
    if (!(numbers >> number)) throw InputError("it is damaged: a number is missing");
    return number;
  };
  StoredLines lines;
  for (int collectives = next(); collectives > 0; --collectives) {
    const int id = next();
    for (int blocks = next(); blocks > 0; --blocks) {
      const int ranks = next();
      for (int count = next(); count > 0; --count) {
        Count from_bytes = 0;
        numbers >> from_bytes;
        StoredLine& line = lines[{id, ranks, from_bytes}];
        line.algorithm = next();
        numbers >> line.fanout >> line.segment_bytes;
      }
    }
  }
  return lines;
}

StoredLine stored_line_of(const Rule& rule, const Catalogue& catalogue) {
  if (rule.algorithm == poisoned_algorithm) return {99};
  const Catalogue::Entry& entry = *catalogue.find(rule.series.collective, rule.algorithm);
  // The file's 0 is not the variable's default, so what was measured is spelt out.
  const Arguments arguments(entry.parameters, AlgorithmId(rule.algorithm).parameters());
  const auto value_of = [&](const char* name) { return arguments.has(name) ? arguments[name] : 0; };
  return {std::stoi(entry.summary.substr(entry.summary.rfind(' ') + 1)), value_of("fanout"),
          value_of("segment")};
}

std::string line_for(const Rule& rule, const Catalogue& catalogue) {
  const auto [algorithm, fanout, segment_bytes] = stored_line_of(rule, catalogue);
  return fmt::format("{} {} {} {}  # {}\n", rule.from_bytes, algorithm, fanout, segment_bytes,
                     AlgorithmId(rule.algorithm).name);
}

// A rule holds until the next, so algorithm 0, the library's own choice, fills the gaps.
std::string block_for(int ranks, const std::vector<Rule>& rules, const Catalogue& catalogue) {
  std::vector<std::string> lines;
  Count next = 0;
  for (const Rule& rule : rules) {
    if (rule.from_bytes > next) lines.push_back(fmt::format("{} 0 0 0\n", next));
    lines.push_back(line_for(rule, catalogue));
    next = rule.to_bytes == any_size ? any_size : rule.to_bytes + 1;
  }
  if (next != any_size) lines.push_back(fmt::format("{} 0 0 0\n", next));
  return fmt::format("{} {}  # from {}\n{}", ranks, lines.size(), support::plural(ranks, "rank"),
                     fmt::join(lines, ""));
}

// The keys are those that coll_tuned_dynamic_file.c reads. Its published schema lacks `seg_size`,
// and has other names for the two reduce_scatters.
std::string json_form(const RulesByCollective& grouped, const Catalogue& catalogue) {
  support::Json json{{"rule_file_version", 3}, {"module", "tuned"}};
  for (const auto& [collective, by_ranks] : grouped) {
    for (const auto& [ranks, rules] : by_ranks) {
      support::Json block{{"comm_size_min", ranks}, {"comm_size_max", rules.front().most_ranks()}};
      if (rules.front().most_nodes() == 1) block["comm_rank_distribution"] = "single-node";
      for (const Rule& rule : rules) {
        const auto [algorithm, fanout, segment_bytes] = stored_line_of(rule, catalogue);
        support::Json line{{"msg_size_min", rule.from_bytes}};
        if (rule.to_bytes != any_size) line["msg_size_max"] = rule.to_bytes;
        line["alg"] = algorithm;
        if (fanout != 0) line["faninout"] = fanout;
        if (segment_bytes != 0) line["seg_size"] = segment_bytes;
        block["rules"].push_back(line);
      }
      json["collectives"][std::string(name_of(collective))].push_back(block);
    }
  }
  return support::to_text(json, 1);
}

}  // namespace

Refusal refuse_in_open_mpi_file(const Catalogue::Entry& entry, const std::string& name,
                                bool commutative) {
  const auto* listed =
      std::ranges::find(open_mpi_allow_list, entry.collective, &TunedAlgorithms::collective);
  if (listed == open_mpi_allow_list.end()) return flaw_of_size_key(entry.collective);
  const AlgorithmName parsed = parse_algorithm_name(name);
  for (const auto& [parameter, value] : parsed.parameters) {
    if (parameter != "segment" && parameter != "fanout") {
      return fmt::format("Open MPI's rules cannot set a {}", parameter);
    }
  }
  // A site can make a segment size the default. Only a reduction has one datatype on all ranks.
  const Arguments arguments(entry.parameters, parsed.parameters);
  const bool has_segments = arguments.has("segment") && arguments["segment"] > 0;
  if (entry.collective == Collective::bcast &&
      (has_segments ||
       is_among(name, "split_binary_tree scatter_allgather scatter_allgather_ring"))) {
    return "it cuts the message by each rank's own datatype, which is wrong where those differ";
  }
  if (is_among(name, listed->safe)) return std::nullopt;
  if (!is_among(name, listed->safe_if_commutative)) return not_on_the_list;
  if (commutative) return std::nullopt;
  return "in a rules file it gives wrong results for operators that do not commute; see "
         "--commutative";
}

void recover_open_mpi_catalogue(const RulesByCollective& grouped, const std::string& text,
                                Catalogue& catalogue) {
  const StoredLines lines = parse_open_mpi_file(text);
  for (Catalogue::Entry& entry : catalogue.entries) {
    for (const auto& [ranks, rules] : grouped.at(entry.collective)) {
      for (const Rule& rule : rules) {
        if (without_parameters(rule.algorithm) != entry.name) continue;
        const auto found = lines.find({rule_id_of(entry.collective), ranks, rule.from_bytes});
        if (found == lines.end()) throw InputError("it is damaged: it lacks a rule of its table");
        const auto& [algorithm, fanout, segment_bytes] = found->second;
        entry.summary = fmt::format("algorithm = {}", algorithm);
        const AlgorithmName name = parse_algorithm_name(rule.algorithm);
        for (Parameter& it : entry.parameters) {
          if (name.parameters.contains(it.name)) continue;
          if (it.name == "fanout") it.default_value = std::to_string(fanout);
          if (it.name == "segment") it.default_value = std::to_string(segment_bytes);
        }
      }
    }
  }
}

void write_open_mpi_file(const RulesByCollective& grouped, const Catalogue& catalogue,
                         LibraryFiles& files) {
  std::string text = fmt::format(
      "# Rules are: from bytes, algorithm, fanout, segment bytes. Algorithm 0 is the default.\n"
      "{}  # collectives\n",
      grouped.size());
  for (const auto& [collective, by_ranks] : grouped) {
    // A block holds for all larger communicators, and the first for all smaller ones too.
    std::map<int, std::vector<Rule>> blocks = by_ranks;
    blocks.try_emplace(1);
    for (const auto& [ranks, rules] : by_ranks) blocks.try_emplace(rules.front().most_ranks() + 1);
    text += fmt::format("\n{}  # {}\n{}  # communicator sizes\n", rule_id_of(collective),
                        name_of(collective), blocks.size());
    for (const auto& [ranks, rules] : blocks) text += block_for(ranks, rules, catalogue);
  }
  files.contents[open_mpi_file] = text;
  files.contents[open_mpi_json_file] = json_form(grouped, catalogue);
  files.variables["OMPI_MCA_coll_tuned_use_dynamic_rules"] = "1";
  files.file_variables["OMPI_MCA_coll_tuned_dynamic_rules_filename"] = open_mpi_file;
}

}  // namespace collscope::rules
