// What a launch's metadata says of each rank. A small launch lists its ranks. A large one stores
// each property's distinct values once, and the pattern in which the ranks have them.
#pragma once

#include "support/json_file.hpp"

namespace collscope::results {

/// The text of metadata.json. `ranks` has an object for each rank, in their order.
std::string metadata_text(support::Json launch, const support::Json& ranks);

/// One property of every rank, from either form. Throws InputError
/// unless there are that many ranks.
std::vector<nlohmann::json> rank_property(const nlohmann::json& metadata, const std::string& name,
                                          int ranks);

}  // namespace collscope::results
