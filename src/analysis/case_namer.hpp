// What makes cases of different runs the same case.
#pragma once

#include "results/summary.hpp"

namespace collscope::analysis {

/// What each run has only one of is no part of a case's name, so that one library, setting or node
/// count can be compared with another.
class CaseNamer {
 public:
  using Name = std::tuple<Call, std::string, std::string, Settings, int>;

  explicit CaseNamer(const std::vector<const results::Summary*>& runs);
  Name operator()(const results::Row& row) const;

 private:
  bool by_library_ = false;
  bool by_settings_ = false;
  bool by_moved_type_ = false;
  bool by_nodes_ = false;
};

/// It leaves out the library's version, so that it stays the same across an upgrade.
std::string title_among_runs(const results::Row& row, bool with_library);

/// Throws the InputError for a run in which two cases have the name of this one.
[[noreturn]] void refuse_ambiguous(const results::Summary& run, const results::Row& row);

}  // namespace collscope::analysis
