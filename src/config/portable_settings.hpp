// The settings that mean the same for every library, and the variables behind them in each.
#pragma once

#include "config/settings.hpp"

namespace collscope::config {

/// Both give the one spelling, and throw InputError with a suggestion.
std::string portable_name(const std::string& text);
std::vector<std::string> portable_values(const std::string& name, const std::string& text);

/// Whether a value of `platform` is a path, and not the name of a shipped one.
bool is_platform_file(const std::string& value);

struct SettingContext {
  /// All of the case's, since what `eager_limit` means depends on `transport`.
  const Settings& settings;
  const Catalogue& catalogue;
  int nodes;
};

/// Fills in the setting's variables, or says why the library has none for it.
Refusal map_portable_setting(AppliedSetting& setting, const SettingContext& context);

}  // namespace collscope::config
