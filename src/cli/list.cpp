// `list` and `verify`.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/proofs.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "model/algorithm_id.hpp"
#include "model/shm_names.hpp"
#include "plan/selection.hpp"
#include "schedule/registry.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::cli {
namespace {

struct Listing {
  std::string name;
  std::string summary;
  std::string parameters{};
  // The calls in which a library's algorithm can be forced.
  std::string modes{};
  // The rest is known for reference algorithms only.
  results::Cell keeps_rank_order{};
  results::Cell same_bits{};
  std::string rounds{};
  std::string bytes{};
};

std::string defaults_of(const std::vector<Parameter>& parameters) {
  std::vector<std::string> defaults;
  defaults.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    defaults.push_back(parameter.name + "=" + parameter.default_value);
  }
  return fmt::format("{}", fmt::join(defaults, " "));
}

const char* modes_of(const Catalogue::Entry& entry) {
  if (AlgorithmId(entry.name).family != "mpi") return "";
  if (!entry.is_nonblocking) return "blocking";
  return entry.is_blocking ? "blocking nonblocking" : "nonblocking";
}

Listing listing_of(const plan::Selected& selected, const Catalogue& catalogue) {
  if (!abilities_of(selected.name).has_schedules) {
    const Catalogue::Entry* entry = catalogue.find(selected.collective, selected.name);
    if (entry == nullptr && AlgorithmId(selected.name).family == "shm") {
      return {selected.name, shm_choice_of(selected.name).between + " between the nodes"};
    }
    if (entry == nullptr) return {selected.name, selected.file};
    return {selected.name, entry->summary, defaults_of(entry->parameters), modes_of(*entry)};
  }
  const Algorithm& algorithm = choose_algorithm(selected.collective, selected.name).algorithm;
  return {selected.name,
          algorithm.summary,
          defaults_of(algorithm.parameters),
          "",
          reduces(algorithm.collective) ? algorithm.keeps_rank_order : results::Cell{},
          algorithm.collective == Collective::allreduce ? algorithm.same_bits : results::Cell{},
          algorithm.rounds.text(),
          algorithm.bytes.text()};
}

results::Cell yes_or_no(const results::Cell& cell) {
  const bool* value = std::get_if<bool>(&cell);
  return value == nullptr ? cell : std::string(*value ? "yes" : "no");
}

// For a person: only the columns that say something about this collective.
std::string render_section(Collective collective, const std::vector<Listing>& listings,
                           bool costs) {
  results::Table table{{"algorithm", "parameters", "modes", "rank order", "same bits", "rounds",
                        "bytes", "what it is"}};
  for (const Listing& it : listings) {
    table.rows.push_back({it.name, it.parameters, it.modes, yes_or_no(it.keeps_rank_order),
                          yes_or_no(it.same_bits), costs ? it.rounds : "", costs ? it.bytes : "",
                          it.summary});
  }
  return fmt::format("\n{}\n{}", name_of(collective), render_compact(table));
}

template <class Values>
std::string names_in(const Values& values) {
  std::string text;
  for (const auto value : values) text += fmt::format(" {}", name_of(value));
  return text;
}

std::vector<Collective> chosen_collectives(const AlgorithmFilter& filter) {
  std::vector<Collective> chosen;
  if (filter.collectives.empty()) {
    for (const CollectiveTraits& row : collective_traits) chosen.push_back(row.collective);
    return chosen;
  }
  for (const std::string& name : support::split(filter.collectives, ','))
    chosen.push_back(parse_collective(name));
  return chosen;
}

std::vector<int> parse_ranks(const char* flag, const std::string& text, int least) {
  if (text.empty()) return {};
  return support::at_place(flag, [&] {
    const std::vector<std::int64_t> numbers = support::parse_values(text, support::integer_scale);
    for (const std::int64_t n : numbers) support::require_within(n, least, support::max_ranks);
    return std::vector<int>(numbers.begin(), numbers.end());
  });
}

}  // namespace

int list_command(const AlgorithmFilter& filter, const std::string& site, results::Display display) {
  const std::vector<Collective> collectives = chosen_collectives(filter);
  const config::SiteConfig config = site::choose_site_config(site);
  std::vector<std::string> names;
  for (const config::LibraryConfig& library : site::available_libraries(config))
    names.push_back(library.name);
  std::string text = fmt::format("libraries: {}\ndatatypes:{}\nops:{}\n", fmt::join(names, " "),
                                 names_in(all_datatypes), names_in(all_ops));
  results::Table table{{"collective", "algorithm", "parameters", "keeps_rank_order", "same_bits",
                        "rounds", "bytes", "summary", "library", "modes"}};
  names =
      filter.libraries.empty() ? std::vector<std::string>{} : support::split(filter.libraries, ',');
  for (const site::Library& library : site::detect_site(config, names).libraries) {
    std::map<Collective, std::vector<Listing>> sections;
    for (const plan::Selected& selected : plan::select_algorithms(
             config::split_patterns(filter.algorithms.empty() ? "*" : filter.algorithms),
             collectives, library.catalogue)) {
      sections[selected.collective].push_back(listing_of(selected, library.catalogue));
    }
    text += fmt::format("\nWith {} ({}):\n", library.name, library.catalogue.library);
    for (const auto& [collective, listings] : sections) {
      text += render_section(collective, listings, display.all);
      for (const Listing& it : listings) {
        table.rows.push_back({std::string(name_of(collective)), it.name, it.parameters,
                              it.keeps_rank_order, it.same_bits, it.rounds, it.bytes, it.summary,
                              library.catalogue.library, it.modes});
      }
    }
  }
  print(display.is_text() ? text : render(table, display.format));
  return support::exit_done;
}

int verify_command(const AlgorithmFilter& filter, const std::string& ranks_text,
                   const std::string& roots_text, results::Display display) {
  const std::vector<int> ranks = parse_ranks("--ranks", ranks_text, 1);
  const std::vector<int> roots = parse_ranks("--roots", roots_text, 0);
  results::Table table{{"collective", "algorithm", "status", "proofs", "reason"}};
  std::map<std::string, int> tally;
  std::string heading = "Programs";
  for (const analysis::ProofResult& it : analysis::prove_algorithms(
           config::split_patterns(filter.algorithms.empty() ? "ref/*" : filter.algorithms),
           chosen_collectives(filter), ranks, roots)) {
    table.rows.push_back({std::string(name_of(it.algorithm.collective)), it.algorithm.name,
                          it.status, it.proofs, it.reason});
    ++tally[it.status];
    if (!it.is_program)
      heading = "Ranks " + (ranks.empty() ? analysis::usual_proof_ranks : ranks_text);
  }
  print(render(table, display.format));
  if (display.is_text()) {
    print(fmt::format("\n{}: {} proved, {} failed, {} skipped\n", heading, tally["proved"],
                      tally["failed"], tally["skipped"]));
  }
  return tally["failed"] > 0 ? support::exit_failed : support::exit_done;
}

}  // namespace collscope::cli
