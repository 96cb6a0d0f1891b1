// Extends a tuning from the measured job shapes and sizes to those between them.
#pragma once

#include "model/catalogue.hpp"
#include "tune/options.hpp"
#include "tune/search_space.hpp"

namespace collscope::tune {

/// Lets each rule reach towards the next measured size, for as long as its gain can be counted on.
void widen_sizes(std::vector<rules::Rule>& rules, const std::vector<SearchSpace>& spaces,
                 double margin);

/// Rules for the job shapes between those of `spaces`, whose own rules are `measured`. They overlap
/// none of those.
std::vector<rules::Rule> predict_rules(const std::vector<SearchSpace>& spaces,
                                       const std::vector<rules::Rule>& measured,
                                       const TuningOptions& options);

/// Adds both to a table, without what the library's file cannot hold, and notes what is missing for
/// a prediction.
void add_predictions(rules::DecisionTable& table, const std::vector<SearchSpace>& spaces,
                     const Catalogue& catalogue, const TuningOptions& options);

}  // namespace collscope::tune
