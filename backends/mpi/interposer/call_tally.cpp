#include "mpi/interposer/call_tally.hpp"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "mpi/interposer/world.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::interposer {
namespace {

std::string explanation_of(Cause cause, Count example) {
  switch (cause) {
    case Cause::other_ranks:
      return "no rule is for " + support::plural(example, "rank");
    case Cause::other_nodes:
      return "no rule for that many ranks is for " + support::plural(example, "node");
    case Cause::other_size:
      if (example == 0) return "the call is empty, or no rule covers its size";
      return "no rule covers the size, such as " + support::format_size(example);
    case Cause::intercommunicator:
      return "the communicator is an intercommunicator";
    case Cause::other_job:
      return "the communicator has ranks of another job";
    case Cause::no_kernel:
      return "collscope has no kernel for the operator and datatype";
    case Cause::other_bits:
      return "the rule's last bits may differ between ranks; --any-bits allows that";
    case Cause::unsupported:
      return "the rule's algorithm cannot serve the call on this machine";
    case Cause::many_communicators:
      return "too many communicators were in use, or this one was being freed";
    case Cause::not_set_up:
      return "the communicator had no shared memory yet, and setting that up would block";
    case Cause::arguments:
      return "the arguments look erroneous";
    case Cause::ranks_differ:
      return "the ranks' arguments differ, or an earlier call on the communicator failed";
  }
  return "";
}

std::string explain_silence(const std::deque<LiveRule>& rules) {
  if (rules.empty()) return "the table has no rules for it";
  std::set<std::string> names;
  for (const LiveRule& live : rules) names.insert(rules::function_name(live.rule.series));
  return fmt::format("its rules are for {}, of which the program made no call",
                     fmt::join(names, ", "));
}

}  // namespace

void CallTally::report(measure::Team& team, const std::deque<LiveRule>& rules) const {
  std::vector<Count> counts;
  for (const LiveRule& live : rules) counts.push_back(live.replaced);
  for (const auto& of_collective : passed_) {
    for (const Passed& it : of_collective) counts.insert(counts.end(), {it.calls, it.example});
  }
  team.max(counts);
  if (team.rank() != 0) return;

  auto next = counts.begin();
  std::string replaced;
  for (const LiveRule& live : rules) {
    const rules::Rule& rule = live.rule;
    if (const Count calls = *next++; calls > 0) {
      replaced += fmt::format("\n  {}, {}, {}: {} by {}", rules::function_name(rule.series),
                              rules::describe_ranks(rule), rules::describe_sizes(rule),
                              support::plural(calls, "call"), rule.algorithm);
    }
  }
  std::string passed;
  for (std::size_t index = 0; index < Function::count; ++index) {
    const auto [collective, mode] = Function::at(index);
    for (std::size_t cause = 0; cause < causes; ++cause, next += 2) {
      if (next[0] == 0) continue;
      passed += fmt::format("\n  {}: {} passed through, because {}",
                            rules::function_name(collective, mode),
                            counts_calls_ ? support::plural(next[0], "call") : "calls",
                            explanation_of(static_cast<Cause>(cause), next[1]));
    }
  }
  if (!replaced.empty()) {
    if (counts_calls_) tell_user("replaced, on the rank with most calls:" + replaced + passed);
  } else if (counts_calls_ || !rules.empty()) {
    tell_user(
        fmt::format("the preload library replaced no call:{}\n`collscope record` and `tune "
                    "--workload` make rules for the "
                    "calls of this program",
                    passed.empty() ? " " + explain_silence(rules) : passed));
  }
}

}  // namespace collscope::interposer
