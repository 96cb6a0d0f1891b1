#include "gloo/conformance.hpp"

#include <fcntl.h>

#include "backend/backend.hpp"
#include "formats/rules/conformance_calls.hpp"
#include "formats/rules/decisions.hpp"
#include "measure/check.hpp"
#include "support/exit_code.hpp"

namespace collscope::gloo_runtime {
namespace {

Call as_call(const rules::ConformanceCall& wanted, int ranks) {
  const int width = rules::element_bytes(wanted, ranks);
  const bool is_uneven = wanted.layout == rules::TypeLayout::uneven;
  return {.collective = wanted.collective,
          .ranks = ranks,
          .datatype = width == 1   ? Datatype::uint8
                      : width == 4 ? Datatype::int32
                                   : Datatype::float64,
          .op = wanted.reduction == rules::Reduction::xor_bytes ? Op::bxor : Op::sum,
          .root = has_root(wanted.collective) ? wanted.root : 0,
          .in_place = wanted.in_place,
          .count = wanted.bytes / width,
          .pattern = {is_uneven ? CountPattern::Kind::random : CountPattern::Kind::uniform}};
}

// A call that the rule's algorithm refuses keeps the back end's usual way, and so passes.
bool passes(backend::Backends& backends, measure::Team& team, const Case& which,
            std::uint64_t seed) {
  Implementation& implementation = backends.implementation(which);
  if (implementation.refuses(which.call)) return true;
  try {
    const std::unique_ptr<Prepared> prepared = implementation.prepare(which.call);
    const measure::Workspace workspace(which.call, team.rank(), prepared->scratch_bytes());
    return measure::check_first_calls(team, *prepared, workspace, seed).status == Status::ok;
  } catch (const Unsupported&) {
    return true;
  }
}

}  // namespace

int try_rules(backend::Bootstrap& bootstrap, const fs::path& directory) {
  measure::Team& team = bootstrap.team();
  const auto shared_text = [&](const fs::path& file) {
    return team.broadcast(team.rank() == 0 ? support::read_file(file).value_or("") : "", 0);
  };
  const auto report = [&](const char* line) {
    if (team.rank() == 0) {
      support::File(directory / rules::conformance_results_file, O_WRONLY | O_CREAT | O_APPEND)
          .write(line);
    }
    team.barrier();
  };
  const auto table = rules::parse_decision_table(shared_text(directory / "tuning/table.json"));
  rules::load_programs(table, directory / "tuning");
  const auto calls =
      rules::parse_conformance_calls(shared_text(directory / rules::conformance_calls_file));
  backend::Backends backends(bootstrap);
  report("started\n");
  std::uint64_t seed = 0;
  for (const rules::ConformanceCall& wanted : calls) {
    const Call call = as_call(wanted, team.size());
    const rules::Series series{call.collective, call.ranks, bootstrap.placement().nodes()};
    const rules::Rule* rule = rules::decide(table, series, wanted.bytes, true).rule;
    if (!passes(backends, team, {call, rule != nullptr ? rule->algorithm : default_algorithm},
                ++seed)) {
      report("wrong\n");
      return support::exit_failed;
    }
    report("ok\n");
  }
  return support::exit_done;
}

}  // namespace collscope::gloo_runtime
