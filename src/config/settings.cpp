#include "config/settings.hpp"

#include <algorithm>
#include <set>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "config/portable_settings.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::config {
namespace {

struct RawPrefix {
  std::string_view prefix;
  /// Empty for a layer that any library may use.
  std::vector<LibraryFamily> families;
};

const RawPrefix* prefix_of(const std::string& name) {
  static const std::vector<RawPrefix> prefixes{
      {"OMPI_MCA_", {LibraryFamily::openmpi}},
      {"MPIR_CVAR_", {LibraryFamily::mpich, LibraryFamily::craympich, LibraryFamily::intelmpi}},
      {"I_MPI_", {LibraryFamily::intelmpi}},
      {"MVP_", {LibraryFamily::mpich}},
      {"MPICH_", {LibraryFamily::craympich}},
      {"GLOO_", {LibraryFamily::gloo}},
      {"UCX_", {}},
      {"FI_", {}},
      {"NCCL_", {}}};
  const auto found = std::ranges::find_if(prefixes, [&](const RawPrefix& raw) {
    return support::to_upper(name).starts_with(raw.prefix);
  });
  return found == prefixes.end() ? nullptr : &*found;
}

// Whether the catalogue lists every variable with this name's prefix.
bool is_authority(const Catalogue& catalogue, const RawPrefix& raw) {
  const auto first = catalogue.variables.lower_bound(std::string(raw.prefix));
  return !raw.families.empty() && raw.families.front() == catalogue.family &&
         first != catalogue.variables.end() && first->first.starts_with(raw.prefix);
}

std::string raw_name(const std::string& name, const RawPrefix& raw) {
  const std::string rest = name.substr(raw.prefix.size());
  if (rest.empty() || support::to_lower(rest).find_first_not_of(
                          "abcdefghijklmnopqrstuvwxyz0123456789_") != rest.npos) {
    throw InputError(fmt::format("\"{}\" is not the name of a variable", name));
  }
  return std::string(raw.prefix) + (raw.prefix == "OMPI_MCA_" ? rest : support::to_upper(rest));
}

Refusal refuse_raw(const std::string& name, const Catalogue& catalogue) {
  const RawPrefix& raw = *prefix_of(name);
  const bool is_foreign =
      !raw.families.empty() && std::ranges::count(raw.families, catalogue.family) == 0;
  if (!is_foreign && (!is_authority(catalogue, raw) || catalogue.variables.contains(name))) {
    return std::nullopt;
  }
  const std::string own_name = "MPIR_CVAR_" + name.substr(raw.prefix.size());
  return fmt::format("{} has no {}{}", catalogue.library, name,
                     catalogue.variables.contains(own_name) ? "; write " + own_name : "");
}

// Libraries differ in the units and switches that they read, so numbers go in plain.
std::string raw_value(const std::string& name, const std::string& value,
                      const Catalogue& catalogue) {
  const auto variable = catalogue.variables.find(name);
  if (variable == catalogue.variables.end() || !variable->second.choices.empty()) return value;
  return variable->second.expected_reading(value).value_or(value);
}

void require_no_clash(const std::vector<AppliedSetting>& settings) {
  std::map<std::string, const AppliedSetting*> owners;
  for (const AppliedSetting& setting : settings) {
    for (const auto& [variable, value] : setting.variables) {
      const AppliedSetting* first = owners.try_emplace(variable, &setting).first->second;
      if (first->variables.at(variable) == value) continue;
      throw InputError(fmt::format("{} and {} both set {}; keep one of them", first->name,
                                   setting.name, variable));
    }
  }
}

}  // namespace

SettingAxis read_setting(const std::string& name, const std::vector<std::string>& values) {
  const RawPrefix* raw = prefix_of(name);
  SettingAxis axis{raw != nullptr ? raw_name(name, *raw) : portable_name(name), {}};
  std::set<std::string> seen;
  for (const std::string& text : values) {
    for (const std::string& value :
         raw != nullptr ? std::vector{text} : portable_values(axis.name, text)) {
      if (seen.insert(value).second) axis.values.push_back(value);
    }
    support::require_case_limit(axis.values.size());
  }
  return axis;
}

std::vector<Settings> combinations_of(const std::vector<SettingAxis>& axes) {
  std::vector<Settings> combinations{{}};
  for (const SettingAxis& axis : axes) {
    if (std::ssize(combinations) * std::ssize(axis.values) > support::max_cases) {
      throw InputError("the settings have more than one million combinations, the limit on cases");
    }
    std::vector<Settings> longer;
    for (const Settings& before : combinations) {
      for (const std::string& value : axis.values) {
        longer.emplace_back(before).emplace_back(axis.name, value);
      }
    }
    combinations = std::move(longer);
  }
  return combinations;
}

void check_raw_settings(const std::vector<SettingAxis>& axes,
                        const std::vector<const Catalogue*>& catalogues) {
  for (const auto& [name, values] : axes) {
    const RawPrefix* raw = prefix_of(name);
    std::vector<std::string> known;
    for (const Catalogue* catalogue : catalogues) {
      if (raw == nullptr || !is_authority(*catalogue, *raw)) continue;
      for (const auto& [other, variable] : catalogue->variables) known.push_back(other);
      if (!catalogue->variables.contains(name)) continue;
      try {
        for (const std::string& value : values) {
          if (value != library_default) catalogue->variables.at(name).expected_reading(value);
        }
      } catch (const InputError& error) {
        const bool has_comma =
            std::ranges::any_of(values, [](const std::string& v) { return v.find(',') != v.npos; });
        throw InputError(
            fmt::format("{}: {}{}", name, error.what(),
                        has_comma ? " (to sweep a raw variable, write A|B, or a JSON list)" : ""));
      }
    }
    if (!known.empty() && std::ranges::count(known, name) == 0) {
      throw InputError(fmt::format("the library has no variable {}, and would ignore it; {}", name,
                                   support::suggest(name, known)));
    }
  }
}

ResolvedSettings resolve_settings(const Settings& settings, const Catalogue& catalogue, int nodes) {
  ResolvedSettings resolved;
  for (const auto& [name, value] : settings) {
    if (value == library_default) continue;
    AppliedSetting applied{name, value};
    if (prefix_of(name) == nullptr) {
      resolved.refusal = map_portable_setting(applied, {settings, catalogue, nodes});
    } else {
      resolved.refusal = refuse_raw(name, catalogue);
      applied.variables[name] = raw_value(name, value, catalogue);
    }
    if (resolved.refusal) return {resolved.refusal};
    (catalogue.varies_within_launch(name) ? resolved.of_case : resolved.of_launch)
        .push_back(applied);
  }
  require_no_clash(resolved.of_launch);
  return resolved;
}

std::vector<std::string> environment_of(const std::vector<AppliedSetting>& settings) {
  std::vector<std::string> environment;
  for (const AppliedSetting& setting : settings) {
    for (const auto& [name, value] : setting.variables) {
      const std::string variable = fmt::format("{}={}", name, value);
      if (std::ranges::count(environment, variable) == 0) environment.push_back(variable);
    }
  }
  return environment;
}

}  // namespace collscope::config
