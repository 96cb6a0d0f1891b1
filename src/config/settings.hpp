// The `settings` of an experiment: portable names, and the libraries' own variables.
#pragma once

#include <collscope/implementation.hpp>

#include "model/applied_setting.hpp"
#include "model/catalogue.hpp"

namespace collscope::config {

struct SettingAxis {
  std::string name;
  std::vector<std::string> values;
};

/// With the name and the portable values in one spelling. A portable value may be a comma-separated
/// list; a raw one keeps its commas. Throws InputError.
SettingAxis read_setting(const std::string& name, const std::vector<std::string>& values);

/// Every combination, with the last axis fastest. One, which is empty, for no axes.
std::vector<Settings> combinations_of(const std::vector<SettingAxis>& axes);

/// Throws InputError for a raw name that none of its family's libraries knows, or a value that one
/// cannot take.
void check_raw_settings(const std::vector<SettingAxis>& axes,
                        const std::vector<const Catalogue*>& catalogues);

struct ResolvedSettings {
  /// Why the library cannot run with them.
  Refusal refusal{};
  /// Those that hold for a whole launch. `binding` has no variables.
  std::vector<AppliedSetting> of_launch{};
  /// Those that the runner switches between cases.
  std::vector<AppliedSetting> of_case{};
};

/// Throws InputError if two of them set one variable.
ResolvedSettings resolve_settings(const Settings& settings, const Catalogue& catalogue, int nodes);

/// `NAME=value` for all their variables.
std::vector<std::string> environment_of(const std::vector<AppliedSetting>& settings);

}  // namespace collscope::config
