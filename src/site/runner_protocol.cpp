#include "site/runner_protocol.hpp"

#include "support/json_file.hpp"
#include "support/text.hpp"

namespace collscope {

// Both programs come from one build, so enumerations travel as numbers.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, name, kind, default_value, meaning, least, most)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variable, type, scope, choices)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Catalogue::Entry, collective, name, summary, parameters,
                                   environment, only_by_name, refusal, is_blocking, is_nonblocking,
                                   nonblocking_environment, nodes, least_ranks, outranks_rules,
                                   launch_group, building_blocks, sum_order)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Catalogue, library, build, family, device, launcher, entries,
                                   variables, forcing_environment, observing_environment,
                                   local_environment, forcing_changes_default, selection_tree)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReadBack, state, detail)

}  // namespace collscope

namespace collscope::site {
namespace {

// Keys are sorted, which keeps a thousand variables quick to look up.
using Answer = nlohmann::json;

std::string as_line(const Answer& answer) {
  return "\n" + answer.dump(-1, ' ', false, Answer::error_handler_t::replace) + "\n";
}

template <class Value>
std::optional<Value> parse_line_with(const std::string& output, const char* key) {
  for (const std::string& line : support::split(output, '\n')) {
    const Answer answer = Answer::parse(line, nullptr, false);
    if (answer.contains(key)) return answer.get<Value>();
  }
  return std::nullopt;
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Probe, ranks, bindings, read_back)

std::string to_json(const Catalogue& catalogue) {
  return as_line(catalogue);
}

std::optional<Catalogue> parse_catalogue(const std::string& output) {
  return parse_line_with<Catalogue>(output, "entries");
}

std::string to_json(const Probe& probe) {
  return as_line(probe);
}

std::optional<Probe> parse_probe(const std::string& output) {
  return parse_line_with<Probe>(output, "bindings");
}

}  // namespace collscope::site
