// What an algorithm's name says: `FAMILY/NAME@EXECUTOR:key=value`.
#pragma once

#include <optional>

#include <collscope/case.hpp>
#include <collscope/parameters.hpp>

#include "model/algorithm_name.hpp"

namespace collscope {

/// What holds for all algorithms of a family, or for all schedules under an executor.
struct Abilities {
  /// How the untimed pass learns which algorithm the library really ran.
  enum class Observed { never, by_traffic, by_log };

  std::string_view name{};
  /// The back end that serves it.
  std::string_view backend{};
  bool has_schedules = false;
  /// It is a library's own algorithm, which the library is forced to take.
  bool is_forced = false;
  /// It is one of Open MPI's collective components, and not one of `tuned`'s algorithms.
  bool is_component = false;
  bool can_be_preloaded = false;
  /// It has the nonblocking and persistent modes.
  bool has_split_form = false;
  bool needs_device = false;
  /// It takes launches of its own, so a pattern must name its family.
  bool needs_own_launch = false;
  Observed observed = Observed::never;
  /// The reason given where a library's catalogue lacks it, with {} for the library.
  std::string_view if_absent{};
  /// Those that every algorithm of a family takes, or an executor besides the schedule's.
  std::vector<Parameter> parameters{};
};

/// In the order in which catalogues list their algorithms.
const std::vector<Abilities>& all_families();

/// Each has a name that follows `@`.
const std::vector<Abilities>& all_executors();

class AlgorithmId {
 public:
  /// Accepts any text, since imported runs have names of their own.
  explicit AlgorithmId(std::string_view text);

  /// Empty for `default`.
  std::string family;
  std::string name;
  /// Empty unless one is named.
  std::string executor;

  /// Those of the executor if one is named, and otherwise of the family.
  const Abilities& abilities() const { return *abilities_; }

  /// Throws InputError.
  std::map<std::string, std::string> parameters() const;
  /// A parameter that is an integer or a size. Throws InputError.
  Count number(const std::string& parameter, Count otherwise) const;

 private:
  const Abilities* abilities_;
  std::string parameters_;
};

const Abilities& abilities_of(std::string_view algorithm);

/// The name of the back end that serves a case.
std::string_view backend_of(const Case& which);

/// The user's function behind a `plugin/` case; empty for any other.
std::string plugin_symbol(const Case& which);

}  // namespace collscope
