// The legal but awkward calls that a rule must get right, and the files through which `tune` gives
// them to the conformance program.
#pragma once

#include "formats/rules/decision_table.hpp"

namespace collscope::rules {

/// How the ranks describe their data. MPI asks only that the sequences of basic types agree.
enum class TypeLayout {
  plain,
  /// The root, or else rank 0, makes each block one element of a derived type.
  derived_on_root,
  derived_elsewhere,
  /// In a reduction, every rank's type has gaps. Otherwise one of each rank's two types has.
  gaps,
  /// Rank 0's block is empty, and the last rank's is about twice the others'.
  uneven,
};

enum class Reduction { none, xor_bytes, sum_words, sum_doubles, max_location, noncommutative };

struct ConformanceCall {
  Collective collective = Collective::barrier;
  TypeLayout layout = TypeLayout::plain;
  Reduction reduction = Reduction::none;
  bool in_place = false;
  /// For a barrier, the rank that comes late.
  int root = 0;
  /// On an intercommunicator between the two halves of the ranks.
  bool is_between_groups = false;
  /// The size of the whole vector, as in a rule.
  Count bytes = 0;
  Mode mode = Mode::blocking;

  bool operator==(const ConformanceCall&) const = default;
};

/// Data that is only moved is made of words where a block allows it, and otherwise of bytes.
int element_bytes(const ConformanceCall& call, int ranks);

/// Each kind of call at the rule's smallest and largest size, and at an odd count between them.
/// `commutative` leaves out the operator that does not commute.
std::vector<ConformanceCall> conformance_calls(const Rule& rule, bool commutative);

/// For example, `bcast of 8 KiB at root 1, with datatypes that differ between ranks`.
std::string describe(const ConformanceCall& call);

/// Rank 0 reads the calls from the first file. To the second it appends `started` as MPI starts,
/// and a line after each call: `ok`; `wrong`, which ends the launch; or `overwrote_rest`, where a
/// reduce_scatter in place is right but has changed the buffer beyond its result.
inline constexpr const char* conformance_calls_file = "calls.txt";
inline constexpr const char* conformance_results_file = "results.txt";

/// One line for each call: `bcast derived_on_root none out_of_place 1 intra 8192 blocking`.
std::string to_text(const std::vector<ConformanceCall>& calls);
/// Throws InputError.
std::vector<ConformanceCall> parse_conformance_calls(const std::string& text);

}  // namespace collscope::rules
