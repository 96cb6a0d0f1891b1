// What the two programs do alike around their work.
#pragma once

#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "config/experiment.hpp"
#include "results/table.hpp"

namespace collscope::driver {

/// Runs a program's `main`: sends log lines to standard error, as `warning: ...`, and turns an
/// exception into a message and an exit code.
int run_program(const std::function<int()>& main);

/// The exit code that an exception stands for.
int exit_code_for(const std::exception& error);

/// An experiment as the command line gives it.
struct ExperimentArguments {
  std::string file;
  std::map<std::string, std::string> flags;

  config::Experiment read() const {
    return config::read_experiment(file.empty() ? std::nullopt : std::optional<fs::path>(file),
                                   flags);
  }
};

/// Adds --csv and --json to a CLI11 command, and --all if it is given a help text.
template <class App>
void add_display_options(App& command, results::Display& display, const char* all) {
  if (all != nullptr) command.add_flag("--all", display.all, all);
  auto* csv = command.add_flag_callback(
      "--csv", [&] { display.format = results::Format::csv; }, "Print CSV");
  command
      .add_flag_callback(
          "--json", [&] { display.format = results::Format::json; }, "Print JSON")
      ->excludes(csv);
}

/// Adds a key's flag to a CLI11 command. Its text goes into `flags`.
template <class App>
auto* add_key_option(App& app, const config::ExperimentKey& key,
                     std::map<std::string, std::string>& flags) {
  std::string names = key.flag();
  if (key.path.find('_') != std::string::npos) names += ",--" + config::last_part(key.path);
  const bool is_switch = key.is_switch();
  const auto store = [&flags, is_switch, path = key.path](const std::string& text) {
    flags[path] = text.empty() && is_switch ? "true" : text;
  };
  auto* option = app.template add_option_function<std::string>(names, store, key.help);
  if (is_switch) option->expected(0, 1);
  // Each repeat adds a setting.
  if (key.path == "settings") option->join(';');
  return option->type_name("");
}

/// Adds the file and a flag for every key.
template <class App>
void add_experiment_options(App& app, ExperimentArguments& arguments) {
  app.add_option("experiment", arguments.file, "A JSON experiment; flags override its keys");
  for (const config::ExperimentKey& key : config::experiment_keys()) {
    add_key_option(app, key, arguments.flags)
        ->group(key.path.starts_with("measure") ? "Measurement" : "Experiment");
  }
}

}  // namespace collscope::driver
