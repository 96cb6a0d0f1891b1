#include "formats/importers/import.hpp"

#include <spdlog/spdlog.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::cli {
namespace {

void set_hint(importers::Hints& hints, const std::string& key, const std::string& value) {
  if (key == "ranks" || key == "nodes") {
    const std::int64_t count = support::parse_integer(value);
    support::require_within(count, 1, support::max_ranks);
    (key == "ranks" ? hints.ranks : hints.nodes) = static_cast<int>(count);
  } else if (key == "collectives") {
    hints.collective = parse_collective(value);
  } else if (key == "datatypes") {
    hints.datatype = parse_datatype(value);
  } else if (key == "statistic") {
    using enum importers::Hints::Statistic;
    hints.statistic = support::parse_choice(value, {"mean", "max"}) == 0 ? mean : max;
  } else {
    (key == "algorithms" ? hints.algorithm : hints.library) = value;
  }
}

// An empty value says nothing of its path.
template <class Apply>
void deal_values(std::vector<importers::ImportSource>& sources, const std::string& list,
                 Apply apply) {
  const std::vector<std::string> values = support::split(list, ',');
  if (values.size() != 1 && values.size() != sources.size()) {
    throw InputError(fmt::format("{} for {}; give one value, or one for each path",
                                 support::plural(std::ssize(values), "value"),
                                 support::plural(std::ssize(sources), "path")));
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const std::string& value = values[values.size() == 1 ? 0 : i];
    if (!value.empty()) apply(sources[i].hints, value);
  }
}

void deal_settings(std::vector<importers::ImportSource>& sources, const std::string& settings) {
  for (const std::string& setting : support::split(settings, ';')) {
    const std::size_t equals = setting.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw InputError(fmt::format("\"{}\" is not NAME=VALUE", setting));
    }
    deal_values(sources, setting.substr(equals + 1),
                [&](importers::Hints& hints, const std::string& value) {
                  hints.settings.emplace_back(setting.substr(0, equals), value);
                });
  }
}

std::vector<importers::ImportSource> sources_from(const ImportOptions& options) {
  std::vector<importers::ImportSource> sources;
  for (const std::string& path : options.paths) {
    if (!fs::exists(path)) throw InputError(fmt::format("there is no {}; check its path", path));
    sources.push_back({path, {}});
  }
  for (const auto& flag : options.flags) {
    support::at_place("--" + flag.first, [&] {
      if (flag.first == "settings") {
        deal_settings(sources, flag.second);
      } else if (flag.first != "name") {
        deal_values(sources, flag.second, [&](importers::Hints& hints, const std::string& value) {
          set_hint(hints, flag.first, value);
        });
      }
    });
  }
  return sources;
}

std::string command_for(const ImportOptions& options) {
  std::string command = "collscope import";
  for (const std::string& path : options.paths) command += " " + support::shell_quote(path);
  for (const auto& [key, value] : options.flags) {
    command += fmt::format(" --{}={}", key, support::shell_quote(value));
  }
  return command + (options.pool ? " --pool" : "");
}

}  // namespace

int import_command(const ImportOptions& options, results::Display display) {
  const results::RunDirectory run(options.out);
  run.require_unused();
  const auto pooling = options.pool ? importers::Pooling::asked_for : importers::Pooling::careful;
  const importers::ImportResult imported = importers::read_sources(sources_from(options), pooling);
  const std::string name = options.flags.contains("name")
                               ? options.flags.at("name")
                               : (fs::absolute(run.path()) / "").parent_path().filename().string();
  const results::Summary summary =
      importers::write_imported_run(imported, run, name, command_for(options));
  print_summary(summary, display);
  // The account comes last also where both streams go to one file.
  std::fflush(stdout);
  warn(imported.warnings);
  const auto level = imported.account.left_out() > 0 ? spdlog::level::warn : spdlog::level::info;
  for (const std::string& line : imported.account.lines()) spdlog::log(level, "{}", line);
  return exit_code_of(summary);
}

}  // namespace collscope::cli
