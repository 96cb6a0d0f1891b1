#include "formats/rules/conformance_calls.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::rules {
namespace {

const std::vector<std::string> layout_names{"plain", "derived_on_root", "derived_elsewhere", "gaps",
                                            "uneven"};
const std::vector<std::string> reduction_names{"none",        "xor_bytes",    "sum_words",
                                               "sum_doubles", "max_location", "noncommutative"};

int bytes_of(Reduction reduction) {
  constexpr std::array sizes{1, 1, 4, 8, 8, 4};
  return sizes.at(static_cast<std::size_t>(reduction));
}

std::vector<std::pair<TypeLayout, Reduction>> descriptions_of(Collective collective,
                                                              bool commutative) {
  using enum TypeLayout;
  using enum Reduction;
  if (collective == Collective::barrier) return {{plain, none}};
  if (!reduces(collective)) {
    const TypeLayout simplest = has_block_counts(collective) ? uneven : plain;
    return {{simplest, none}, {derived_on_root, none}, {derived_elsewhere, none}, {gaps, none}};
  }
  std::vector<std::pair<TypeLayout, Reduction>> all{
      {plain, xor_bytes}, {plain, sum_words}, {plain, sum_doubles}};
  if (!is_scan(collective)) all.emplace_back(plain, max_location);
  if (has_block_counts(collective)) all.emplace_back(uneven, sum_words);
  if (commutative) return all;
  all.insert(all.end(), {{plain, noncommutative}, {gaps, noncommutative}});
  if (has_block_counts(collective)) all.emplace_back(uneven, noncommutative);
  return all;
}

// The kinds of call, without their sizes.
std::vector<ConformanceCall> kinds_of_call(const Series& series, bool commutative) {
  using enum Collective;
  const Collective collective = series.collective;
  std::set<int> roots{0};
  // Trees fold the ranks beyond a power of two onto the first few, so rank 1 is a case of its own.
  if (has_root(collective) || collective == barrier) roots.insert({1, series.ranks - 1});
  std::erase_if(roots, [&](int root) { return root >= series.ranks; });
  std::vector<ConformanceCall> kinds;
  for (const auto& [layout, reduction] : descriptions_of(collective, commutative)) {
    for (const int root : roots) {
      kinds.push_back({collective, layout, reduction, false, root});
      if (has_in_place_form(collective))
        kinds.push_back({collective, layout, reduction, true, root});
    }
  }
  if (series.ranks > 1 &&
      std::ranges::count(std::array{allreduce, allgather, alltoall, bcast}, collective) > 0) {
    const Reduction reduction = reduces(collective) ? Reduction::sum_words : Reduction::none;
    kinds.push_back({collective, TypeLayout::plain, reduction, false, 0, true});
  }
  for (ConformanceCall& kind : kinds) kind.mode = series.mode;
  return kinds;
}

// A rule without an end is tried up to the largest size at which it was timed.
std::set<Count> sizes_within(const Rule& rule, Count unit_bytes, Count most_bytes) {
  Count to_bytes = rule.to_bytes;
  if (to_bytes == any_size) {
    to_bytes =
        std::max(rule.from_bytes, rule.evidence.empty() ? 1 << 20 : rule.evidence.back().bytes);
  }
  std::set<Count> sizes;
  if (rule.from_bytes == 0) sizes.insert(0);
  const Count low = (std::max<Count>(rule.from_bytes, 1) - 1) / unit_bytes + 1;
  const Count high = std::min(to_bytes, most_bytes) / unit_bytes;
  if (low > high) return sizes;
  const auto middle =
      static_cast<Count>(std::sqrt(static_cast<double>(low) * static_cast<double>(high)));
  for (const Count units : {low, std::clamp(middle / 2 * 2 + 1, low, high), high}) {
    sizes.insert(units * unit_bytes);
  }
  return sizes;
}

}  // namespace

int element_bytes(const ConformanceCall& call, int ranks) {
  if (call.reduction != Reduction::none) return bytes_of(call.reduction);
  return call.bytes % (Count{4} * (has_blocks(call.collective) ? ranks : 1)) == 0 ? 4 : 1;
}

std::vector<ConformanceCall> conformance_calls(const Rule& rule, bool commutative) {
  const Collective collective = rule.series.collective;
  std::vector<ConformanceCall> kinds = kinds_of_call(rule.series, commutative);
  if (collective == Collective::barrier) return kinds;
  // The preload library gives such a rule the calls of MPI_Reduce_scatter_block too.
  if (collective == Collective::reduce_scatter && rule.layer == Layer::preload) {
    for (const bool in_place : {false, true}) {
      kinds.push_back(
          {Collective::reduce_scatter_block, TypeLayout::plain, Reduction::sum_words, in_place});
    }
  }
  const Count blocks = has_blocks(collective) ? rule.series.ranks : 1;
  constexpr Count most_elements = std::numeric_limits<int>::max();
  std::vector<ConformanceCall> calls;
  for (ConformanceCall call : kinds) {
    // Beyond an int of bytes, data that is only moved has to be words.
    const int width = call.reduction == Reduction::none && rule.to_bytes > most_elements
                          ? 4
                          : bytes_of(call.reduction);
    std::set<Count> sizes = sizes_within(rule, width * blocks, width * most_elements);
    // A narrow rule may hold no size that divides evenly among the ranks.
    if (sizes.empty() && has_block_counts(call.collective)) {
      sizes = sizes_within(rule, width, width * most_elements);
    }
    for (const Count bytes : sizes) {
      call.bytes = bytes;
      calls.push_back(call);
    }
  }
  std::ranges::stable_sort(calls, {}, &ConformanceCall::bytes);
  return calls;
}

std::string describe(const ConformanceCall& call) {
  if (call.collective == Collective::barrier) {
    return fmt::format("{} to which rank {} comes late", function_name(call.collective, call.mode),
                       call.root);
  }
  constexpr const char* differing = ", with datatypes that differ between ranks";
  constexpr std::array layouts{"", differing, differing, ", with gaps in a datatype",
                               ", with uneven blocks"};
  constexpr std::array reductions{"",
                                  ", by MPI_BXOR of bytes",
                                  ", by MPI_SUM of integers",
                                  ", by MPI_SUM of doubles",
                                  ", by MPI_MAXLOC",
                                  ", by an operator that does not commute"};
  return fmt::format("{} of {}{}{}{}{}{}", function_name(call.collective, call.mode),
                     support::format_size(call.bytes), call.in_place ? " in place" : "",
                     has_root(call.collective) ? fmt::format(" at root {}", call.root) : "",
                     call.is_between_groups ? " on an intercommunicator" : "",
                     layouts.at(static_cast<std::size_t>(call.layout)),
                     reductions.at(static_cast<std::size_t>(call.reduction)));
}

std::string to_text(const std::vector<ConformanceCall>& calls) {
  std::string text;
  for (const ConformanceCall& call : calls) {
    text += fmt::format("{} {} {} {} {} {} {} {}\n", name_of(call.collective),
                        layout_names.at(static_cast<std::size_t>(call.layout)),
                        reduction_names.at(static_cast<std::size_t>(call.reduction)),
                        call.in_place ? "in_place" : "out_of_place", call.root,
                        call.is_between_groups ? "inter" : "intra", call.bytes, name_of(call.mode));
  }
  return text;
}

std::vector<ConformanceCall> parse_conformance_calls(const std::string& text) {
  std::vector<ConformanceCall> calls;
  for (const std::string& line : support::split(text, '\n')) {
    if (line.empty()) continue;
    const std::vector<std::string> words = support::split(line, ' ');
    if (words.size() != 8) throw InputError(fmt::format("\"{}\" describes no call", line));
    calls.push_back({parse_collective(words[0]),
                     static_cast<TypeLayout>(support::parse_choice(words[1], layout_names)),
                     static_cast<Reduction>(support::parse_choice(words[2], reduction_names)),
                     support::parse_choice(words[3], {"out_of_place", "in_place"}) == 1,
                     static_cast<int>(support::parse_integer(words[4])),
                     support::parse_choice(words[5], {"intra", "inter"}) == 1,
                     support::parse_integer(words[6]), parse_mode(words[7])});
  }
  return calls;
}

}  // namespace collscope::rules
