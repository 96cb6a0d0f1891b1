// The keys of an experiment. The flags, the parser, the resolved JSON, the schema and the tables of
// the docs follow from this one table, which takes the fields of `Call` from model/axes.hpp.
#pragma once

#include <functional>

#include "config/experiment.hpp"
#include "support/json_file.hpp"

namespace collscope::config {

using support::Json;

struct KeyDefinition {
  std::string path;
  /// The type's name among the schema's `$defs`. `[]` follows it if the key also takes a list.
  std::string type;
  /// These two are Markdown for the docs. The first sentence of the help also describes the flag.
  std::string default_text;
  std::string help;
  /// Throws InputError, to which the caller adds the place.
  std::function<void(const Json& value, Experiment& experiment)> read;
  /// Null leaves the key out.
  std::function<Json(const Experiment& experiment)> write;
  /// All the values of an enumeration, for the schema and for completion.
  std::vector<std::string> choices{};
};

const std::vector<KeyDefinition>& key_definitions();
/// The part of that table that lies inside "measure".
std::vector<KeyDefinition> measurement_keys();
/// A duration as a key's value.
Json time_text(std::int64_t time_ns);

}  // namespace collscope::config
