#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "config/settings.hpp"
#include "host/cpus.hpp"
#include "host/environment.hpp"
#include "model/algorithm_id.hpp"
#include "site/doctor/finding.hpp"
#include "site/launch_output.hpp"
#include "site/launcher.hpp"
#include "site/runner_protocol.hpp"
#include "support/text.hpp"

namespace collscope::site {
namespace {

using Level = Finding::Level;

std::string on_one_line(const std::string& text) {
  return fmt::format("{}", fmt::join(telling_lines(text, 3), " "));
}

Finding judge_binding(const std::string& subject, const std::vector<std::string>& bindings,
                      bool same_node) {
  const std::vector<int> first = host::parse_cpu_list(bindings[0]);
  const std::vector<int> second = host::parse_cpu_list(bindings[1]);
  const std::string text =
      fmt::format("two ranks run on processors {} and {}", bindings[0], bindings[1]);
  if (!same_node) return {subject, Level::ok, text + ", of two nodes"};
  if (std::ranges::find_first_of(first, second) == first.end()) return {subject, Level::ok, text};
  return {
      subject, Level::warning, text + ", so they can meet on one core",
      R"(give the site "binding": "core", and start collscope without taskset or a binding variable)"};
}

void try_launch(const Site& site, Findings& findings) {
  const Library& library = site.libraries.front();
  const std::string subject = library.name + " launcher";
  try {
    library.require_launcher();
  } catch (const std::runtime_error& error) {
    const std::string message = error.what();
    const auto remedy = message.rfind("; ");
    return findings.push_back(
        {subject, Level::problem, message.substr(0, remedy), message.substr(remedy + 2)});
  }
  const std::string launcher = library.launcher.path.string();
  if (site.is_queue) {
    return findings.push_back(
        {subject, Level::warning, launcher + " is not tried outside an allocation",
         "run `collscope doctor --rehearse`, or `collscope doctor` inside a job"});
  }
  const host::Captured answer =
      host::run_and_capture(launcher_command(site, library, {{2}, "", {}, {"--probe"}}));
  const std::optional<Probe> probe = parse_probe(answer.output);
  if (!probe || probe->ranks != 2) {
    return findings.push_back(
        {subject, Level::problem,
         fmt::format(
             "{} does not start two ranks: {}", launcher,
             probe ? "it started " + std::to_string(probe->ranks) : on_one_line(answer.errors)),
         R"(do as that message says, or give the site another "launcher" or "plugin")"});
  }
  findings.push_back({subject, Level::ok, launcher + " starts its ranks as one job"});
  if (library.catalogue.family == LibraryFamily::gloo) return;  // Its ranks are unbound on purpose.
  findings.push_back(
      judge_binding(library.name + " binding", probe->bindings, site.nodes_for({2}) == 1));
}

std::string effect_of(const std::string& name) {
  constexpr std::array<std::pair<const char*, const char*>, 9> effects{{
      {"*yield*", "makes waiting ranks give up their cores, which slows small messages"},
      {"*monitoring*", "counts every message, which slows each"},
      {"*verbose*", "may print while cases are timed"},
      {"*debug*", "may print or check while cases are timed"},
      {"*coll*", "changes what `default` runs"},
      {"*algo*", "changes what `default` runs"},
      {"*adjust*", "changes what `default` runs"},
      {"*bind*", "changes where ranks run"},
      {"ld_preload", "may replace or wrap MPI's functions"},
  }};
  for (const auto& [pattern, effect] : effects) {
    if (support::glob_matches(pattern, support::to_lower(name))) return effect;
  }
  return "changes how the library moves data";
}

// Open MPI's launcher and its OpenSHMEM share a prefix with the library, which knows neither's.
bool is_for_another_layer(const std::string& name) {
  return support::glob_matches("OMPI_MCA_@(plm|orte|ras|rmaps|rtc|oob|ess|hwloc|routed|odls|iof)*",
                               name, true) ||
         support::glob_matches("OMPI_MCA_@(oshmem|spml|sshmem|scoll|memheap|atomic)*", name, true);
}

void examine_environment(const std::vector<Catalogue>& catalogues, Findings& findings) {
  constexpr std::array prefixes{"OMPI_MCA_",      "MPIR_CVAR_", "MPICH_", "I_MPI_",
                                "UCX_",           "UCC_",       "HCOLL_", "FI_",
                                "PSM2_",          "NCCL_",      "MVP_",   "HYDRA_BINDING",
                                "SLURM_CPU_BIND", "LD_PRELOAD"};
  std::vector<const Catalogue*> authorities;
  authorities.reserve(catalogues.size());
  for (const Catalogue& catalogue : catalogues) authorities.push_back(&catalogue);
  const std::size_t before = findings.size();
  for (const auto& variable : host::whole_environment()) {
    const std::string& name = variable.first;
    const bool only_locates = name.ends_with("_ROOT") || name.ends_with("_DIR") ||
                              name.ends_with("_HOME") || name.ends_with("_VERSION");
    if (std::ranges::none_of(prefixes, [&](const char* p) { return name.starts_with(p); }) ||
        only_locates) {
      continue;
    }
    const std::string shown = host::looks_secret(name) ? name : name + "=" + variable.second;
    Finding finding{"environment", Level::warning, shown + " " + effect_of(name),
                    "unset it, unless it is part of what you want to measure"};
    try {
      if (!is_for_another_layer(name))
        config::check_raw_settings({{name, {variable.second}}}, authorities);
    } catch (const InputError& error) {
      finding = {"environment", Level::problem, error.what(), "correct it, or unset it"};
    }
    findings.push_back(finding);
  }
  if (findings.size() == before) {
    findings.push_back({"environment", Level::ok, "no variable changes the libraries"});
  }
}

}  // namespace

Findings examine_libraries(const config::SiteConfig& config) {
  Findings findings;
  std::vector<Catalogue> catalogues;
  for (const config::LibraryConfig& library : available_libraries(config)) {
    try {
      const Site site = detect_site(config, {library.name});
      const Catalogue& catalogue = catalogues.emplace_back(site.libraries.front().catalogue);
      if (catalogue.is_simulated() || catalogue.family == LibraryFamily::gloo) {
        findings.push_back({library.name, Level::ok, catalogue.library});
        continue;
      }
      const bool shows_traffic =
          can_observe(catalogue.family, {.collective = Collective::bcast, .ranks = 2});
      const auto forced = std::ranges::count_if(
          catalogue.entries,
          [](const Catalogue::Entry& entry) { return AlgorithmId(entry.name).family == "mpi"; });
      findings.push_back(
          {library.name, Level::ok,
           fmt::format("{}, with {} to force{}", catalogue.library,
                       support::plural(forced, "algorithm"),
                       shows_traffic ? "" : ", of which only reductions can be verified")});
      if (!catalogue.forcing_changes_default.empty()) {
        findings.push_back({library.name, Level::warning,
                            catalogue.forcing_changes_default +
                                ", so `default` runs in launches apart, unobserved",
                            "remove it from the environment or mca-params.conf, unless it is what "
                            "you want to measure"});
      }
      try_launch(site, findings);
    } catch (const MachineError& error) {
      findings.push_back({library.name, Level::problem, on_one_line(error.what()),
                          R"(name the library's "modules" in the site, or rebuild)"});
    }
  }
  if (findings.empty()) {
    findings.push_back(
        {"libraries", Level::problem, "no runner is installed", "run scripts/build"});
  }
  examine_environment(catalogues, findings);
  return findings;
}

}  // namespace collscope::site
