// A JSON file as people write it, which remembers where each value stood.
#pragma once

#include <map>
#include <string>

#include "support/json_file.hpp"

namespace collscope::config {

struct Document {
  support::Json root = support::Json::object();
  /// For messages: from a dotted path such as `measure.sync` to `survey.json:7`, or to a flag.
  std::map<std::string, std::string> places;

  /// `survey.json:7: measure.sync`.
  std::string place_of(const std::string& path) const;
  /// Call it first: a newer file may have keys that would be called unknown.
  void require_version(int newest) const;
};

/// Keys are matched in lower case, with `-` and spaces read as `_`.
std::string normal_key(std::string_view key);

/// Takes comments, trailing commas, a byte-order mark and UTF-16. Throws InputError with the line
/// for broken JSON, a duplicate key, or nesting beyond the limit.
Document parse_document(std::string text, const std::string& source);
Document load_document(const fs::path& file);

}  // namespace collscope::config
