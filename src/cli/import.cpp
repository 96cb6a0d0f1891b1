#include "formats/importers/import.hpp"

#include <spdlog/spdlog.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

void set_hint(Hints& hints, const std::string& key, const std::string& value) {
  if (key == "ranks" || key == "nodes") {
    const std::int64_t count = parse_integer(value);
    require_within(count, 1, max_ranks);
    (key == "ranks" ? hints.ranks : hints.nodes) = static_cast<int>(count);
  } else if (key == "collectives") {
    hints.collective = parse_collective(value);
  } else if (key == "datatypes") {
    hints.datatype = parse_datatype(value);
  } else if (key == "statistic") {
    hints.statistic =
        parse_choice(value, {"mean", "max"}) == 0 ? Hints::Statistic::mean : Hints::Statistic::max;
  } else {
    (key == "algorithms" ? hints.algorithm : hints.library) = value;
  }
}

// An empty value says nothing of its path.
template <class Apply>
void deal_values(std::vector<ImportSource>& sources, const std::string& list, Apply apply) {
  const std::vector<std::string> values = split(list, ',');
  if (values.size() != 1 && values.size() != sources.size()) {
    throw InputError(fmt::format("{} for {}; give one value, or one for each path",
                                 plural(std::ssize(values), "value"),
                                 plural(std::ssize(sources), "path")));
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const std::string& value = values[values.size() == 1 ? 0 : i];
    if (!value.empty()) apply(sources[i].hints, value);
  }
}

void deal_settings(std::vector<ImportSource>& sources, const std::string& settings) {
  for (const std::string& setting : split(settings, ';')) {
    const std::size_t equals = setting.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw InputError(fmt::format("\"{}\" is not NAME=VALUE", setting));
    }
    deal_values(sources, setting.substr(equals + 1), [&](Hints& hints, const std::string& value) {
      hints.settings.emplace_back(setting.substr(0, equals), value);
    });
  }
}

std::vector<ImportSource> sources_from(const ImportOptions& options) {
  std::vector<ImportSource> sources;
  for (const std::string& path : options.paths) {
    if (!fs::exists(path)) throw InputError(fmt::format("there is no {}; check its path", path));
    sources.push_back({path, {}});
  }
  for (const auto& flag : options.flags) {
    at_place("--" + flag.first, [&] {
      if (flag.first == "settings") {
        deal_settings(sources, flag.second);
      } else if (flag.first != "name") {
        deal_values(sources, flag.second, [&](Hints& hints, const std::string& value) {
          set_hint(hints, flag.first, value);
        });
      }
    });
  }
  return sources;
}

std::string command_for(const ImportOptions& options) {
  std::string command = "collscope import";
  for (const std::string& path : options.paths) command += " " + shell_quote(path);
  for (const auto& [key, value] : options.flags) {
    command += fmt::format(" --{}={}", key, shell_quote(value));
  }
  return command + (options.pool ? " --pool" : "");
}

}  // namespace

int import_command(const ImportOptions& options, Display display) {
  const RunDirectory run(options.out);
  run.require_unused();
  const ImportResult imported =
      read_sources(sources_from(options), options.pool ? Pooling::asked_for : Pooling::careful);
  const std::string name = options.flags.contains("name")
                               ? options.flags.at("name")
                               : (fs::absolute(run.path()) / "").parent_path().filename().string();
  const Summary summary = write_imported_run(imported, run, name, command_for(options));
  print_summary(summary, display);
  // The account comes last also where both streams go to one file.
  std::fflush(stdout);
  warn(imported.warnings);
  for (const std::string& line : imported.account.lines()) {
    spdlog::log(imported.account.left_out() > 0 ? spdlog::level::warn : spdlog::level::info, "{}",
                line);
  }
  return summary.has_failures() ? exit_failed : exit_done;
}

}  // namespace collscope
