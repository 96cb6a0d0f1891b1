// The forms in which explanations, replays and tunings are printed.
#pragma once

#include "analysis/explanation.hpp"
#include "formats/traces/load.hpp"
#include "replay/outcome.hpp"

namespace collscope::cli {

/// `allreduce, 4 ranks, 1 MiB, float32 sum: ref/ring`, with the library and settings that matter.
std::string title_of(const results::Row& row);

/// One table for the sizes of each algorithm, then the slow ranks.
std::string render_digest(const std::vector<analysis::Explanation>& cases);
/// The critical path of one case, and then its phases and steps across its ranks.
std::string render_steps(const analysis::Explanation& explanation);
/// One row for each case, for programs.
results::Table explanation_table(const std::vector<analysis::Explanation>& cases);
/// The path of one case: by phase and activity, or with `by_step` each stage with its rank.
std::string render_path(const analysis::Explanation& explanation, bool by_step);
/// The rows of `render_path` for all the cases, behind the case's columns.
results::Table path_table(const std::vector<analysis::Explanation>& cases, bool by_step);

std::string render(const replay::ReplayReport& report, results::Display display);
std::string render(const traces::CallSummary& summary, results::Format format);

/// With `display.all`, the rejected rules are added.
std::string render(const rules::DecisionTable& table, results::Display display);

}  // namespace collscope::cli
