#include "tune/recheck.hpp"

#include <unistd.h>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "formats/rules/safe_rules.hpp"
#include "tune/publish.hpp"
#include "tune/validation.hpp"

namespace collscope::tune {

rules::DecisionTable recheck_tuning(const fs::path& source, const fs::path& target,
                                    const config::SiteConfig& config, const TuningOptions& options,
                                    std::int64_t timeout_ns) {
  rules::DecisionTable table = rules::read_decision_table(source);
  if (source == target && access(target.c_str(), W_OK) != 0) {
    throw InputError(
        fmt::format("cannot write into {}; give --out a new directory", target.string()));
  }
  const std::optional<site::Site> site = site_like(table.library, config);
  if (!site) {
    throw InputError(fmt::format(
        "{} is for {}, which this collscope has no runner for; load that library, or tune again",
        source.string(), table.library));
  }
  const Catalogue& catalogue = site->libraries.front().catalogue;
  rules::load_programs(table, source);
  table.commutative = table.commutative || options.commutative;
  // The stored file and the installed library can have different defaults for a parameter.
  for (const Catalogue& known : {rules::recover_catalogue(table, source), catalogue}) {
    for (const std::string& sentence : rules::leave_out_unsafe_rules(table, known))
      table.add_note(sentence);
  }
  std::vector<std::string> old_files;
  for (const auto& [variable, file] : table.file_variables) old_files.push_back(file);
  if (table.checksums.contains(rules::open_mpi_json_file))
    old_files.emplace_back(rules::open_mpi_json_file);
  rules::remove_library_files(table);
  table.checksums.clear();

  // With any bits allowed, no rule is passed through. The checked sums are exact in any order.
  host::StopSignals signals;
  choose_valid_rules(
      table, {*site, target / "proof", signals, timeout_ns, true}, [](const auto& /*unused*/) {},
      nullptr);
  publish(table, catalogue, target);
  // A copy of the old env.sh must not find the rules that were left out.
  for (const std::string& file : old_files) {
    if (!table.checksums.contains(file)) fs::remove(target / file);
  }
  return table;
}

}  // namespace collscope::tune
