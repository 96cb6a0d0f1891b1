// What a tuning decided, with its evidence: `table.json`. docs/formats.md describes the format.
#pragma once

#include <array>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <collscope/case.hpp>

#include "model/catalogue.hpp"
#include "stats/quantiles.hpp"
#include "support/files.hpp"

namespace collscope::rules {

inline constexpr int table_format_version = 2;
inline constexpr Count any_size = std::numeric_limits<Count>::max();

/// What applies a rule to an application's calls.
enum class Layer {
  library,  ///< the MPI library or NCCL, from a file of its own
  preload,  ///< our preload library
};
inline constexpr std::array layer_names{"library", "preload"};

/// How far the gains of a table are established.
enum class Standing { confirmed, unconfirmed, simulated };
inline constexpr std::array standing_names{"confirmed", "unconfirmed", "simulated"};

/// Whether the real library was seen to follow a rule in its file.
enum class RuleValidation {
  unverified,
  consistent,  ///< it sent what the rule asks for, but its own choice sends the same
  obeyed,
};
inline constexpr std::array validation_names{"unverified", "consistent", "obeyed"};

/// Whether calls like this one were timed.
enum class Basis { measured, predicted };
inline constexpr std::array basis_names{"measured", "predicted"};

/// Calls that differ only in size, as far as rules can tell.
struct Series {
  Collective collective = Collective::allreduce;
  int ranks = 0;
  /// 0 where unknown, which matches any count.
  int nodes = 0;
  Memory memory = Memory::host;
  Mode mode = Mode::blocking;

  auto operator<=>(const Series&) const = default;
};

/// The default's time over the tuned time.
struct Gain {
  double speedup = 1;
  std::optional<stats::Interval> interval{};
  int launches = 0;
  /// The p-value of there being a gain, adjusted for the number of rules that were tested.
  std::optional<double> p_value{};
};

struct Evidence {
  Count bytes = 0;
  double default_ns = 0;
  double tuned_ns = 0;
  /// The times come from launches that had no part in choosing the rule.
  bool is_fresh = false;
};

/// What a rule for unmeasured rank counts adds. Its series gives the fewest ranks and nodes.
struct Prediction {
  int most_ranks = 0;
  int most_nodes = 0;
  /// The measured rank counts that it comes from.
  std::vector<int> from_ranks{};
  /// The factor by which predictions overstated the gain at measured counts that were left out.
  double error = 1;
  /// The rank count at which its evidence was timed; 0 if it has none.
  int spot_checked_ranks = 0;
};

struct Rule {
  Series series;
  Layer layer = Layer::library;
  /// Both ends are included, and are sizes of the whole vector.
  Count from_bytes = 0;
  Count to_bytes = 0;
  std::string algorithm;
  Gain gain{};
  std::vector<Evidence> evidence{};
  RuleValidation validation = RuleValidation::unverified;
  /// Why it was set aside, if it was.
  std::string objection{};
  /// The conformance program has passed under it.
  bool is_checked = false;

  std::optional<Prediction> prediction{};
  /// The sizes that were confirmed, if the rule reaches further by prediction.
  std::optional<std::pair<Count, Count>> measured_bytes{};

  int most_ranks() const { return prediction ? prediction->most_ranks : series.ranks; }
  int most_nodes() const { return prediction ? prediction->most_nodes : series.nodes; }
  bool covers(Count bytes) const { return from_bytes <= bytes && bytes <= to_bytes; }
  bool covers_ranks(int ranks) const { return series.ranks <= ranks && ranks <= most_ranks(); }
  bool covers_nodes(int nodes) const {
    return series.nodes == 0 || nodes == 0 || (series.nodes <= nodes && nodes <= most_nodes());
  }
  /// Whether it is for such calls, at any of their sizes.
  bool serves(const Series& call) const {
    return series.collective == call.collective && series.memory == call.memory &&
           series.mode == call.mode && covers_ranks(call.ranks) && covers_nodes(call.nodes);
  }
};

struct DecisionTable {
  std::string name;
  std::string created;
  /// The library and its version, as in Catalogue.
  std::string library;
  LibraryFamily family = LibraryFamily::other;
  Standing standing = Standing::confirmed;
  double margin = 0;
  /// One value for each of the experiment's settings, and their gain if any is not the default.
  Settings settings{};
  std::optional<Gain> settings_gain{};
  /// In ascending order within a series and layer, where they do not overlap.
  std::vector<Rule> rules{};
  std::vector<Rule> rejected{};
  std::vector<std::string> notes{};
  /// What the library needs in its environment: plain values, and the names of files beside the
  /// table.
  std::map<std::string, std::string> variables{};
  std::map<std::string, std::string> file_variables{};
  /// By file name.
  std::map<std::string, std::string> checksums{};
  /// The user has promised that no operator fails to commute.
  bool commutative = false;

  /// Does nothing if the table has that note already.
  void add_note(const std::string& note);
  /// Moves the rules that have an objection to the rejected ones, and says whether there were any.
  bool set_aside_objected_rules();
};

void sort_rules(std::vector<Rule>& rules);
bool matches(const Series& of_rule, const Series& of_call);
/// As in MPI's names: `bcast`, `ibcast` or `bcast_init`.
std::string function_name(Collective collective, Mode mode);
inline std::string function_name(const Series& series) {
  return function_name(series.collective, series.mode);
}
/// For example, `4` or `5-7`.
std::string describe_range(int least, int most);
/// For example, `4 ranks` or `5-7 ranks`.
std::string describe_ranks(const Rule& rule);
/// For example, `8 B to 64 KiB`.
std::string describe_sizes(const Rule& rule);
/// For example, `mpi/binomial for bcast on 4 ranks (8 B to 64 KiB)`.
std::string describe(const Rule& rule);
/// The MSCCL program beside the table that a rule runs; empty for any other rule.
std::string program_file_of(const Rule& rule);
/// Registers the MSCCL programs of all rules. Throws InputError.
void load_programs(const DecisionTable& table, const fs::path& directory);
std::string checksum_of(std::string_view content);

// The file; see table_file.cpp.

std::string to_json(const DecisionTable& table);
/// Throws InputError.
DecisionTable parse_decision_table(const std::string& text);

/// Finds the tuning's directory, given a run directory, its `tuning/` or its `table.json`.
fs::path tuning_directory(const fs::path& given);
/// Also verifies the checksums of the files that the table names. Throws InputError.
DecisionTable read_decision_table(const fs::path& directory);
/// Returns `variables`, together with `file_variables` as full paths.
std::map<std::string, std::string> environment_of(const DecisionTable& table,
                                                  const fs::path& directory);

}  // namespace collscope::rules
