// The keys of an experiment: how each is read and written. The flags, the parser and the resolved
// JSON all follow from this one table.
#pragma once

#include "config/experiment.hpp"
#include "support/json_file.hpp"

namespace collscope {

struct KeyDefinition {
  const char* path;
  const char* help;
  /// Throws InputError, to which the caller adds the place.
  void (*read)(const Json& value, Experiment& experiment);
  /// Null leaves the key out.
  Json (*write)(const Experiment& experiment);
};

const std::vector<KeyDefinition>& key_definitions();

}  // namespace collscope
