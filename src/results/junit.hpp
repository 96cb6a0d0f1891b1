// Verdicts as JUnit XML, which Jenkins, GitLab and most other pipelines show.
#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"

namespace collscope::results {

struct JunitCase {
  /// `error` stands for a case that cannot be judged.
  enum class Result : std::uint8_t { passed, failure, error, skipped };

  std::string group;
  std::string name;
  Result result = Result::passed;
  /// The verdict's word, and one line about it.
  std::string type{};
  std::string message{};
  std::string details{};
};

std::string junit_text(const std::string& suite, const std::vector<JunitCase>& cases);
/// Whether `junit_text` made the file.
bool is_own_junit_file(const fs::path& file);

}  // namespace collscope::results
