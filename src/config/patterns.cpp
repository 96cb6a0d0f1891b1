#include "config/patterns.hpp"

#include <glob.h>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "formats/exchange/algorithm_files.hpp"
#include "support/text.hpp"

namespace collscope::config {

std::optional<std::string> programs_in(const AlgorithmName& name) {
  const std::string path =
      exchange::is_msccl_file(name.base) ? name.base : name.base.substr(0, name.base.rfind('@'));
  return exchange::is_msccl_file(path) ? std::optional(path) : std::nullopt;
}

std::vector<std::string> locate_programs(const std::string& pattern, const fs::path& directory) {
  std::vector<std::string> files;
  for (const fs::path& path : {directory / pattern, fs::path(pattern)}) {
    glob_t found{};
    if (fs::exists(path)) return {fs::absolute(path).lexically_normal()};
    glob(path.c_str(), 0, nullptr, &found);
    for (std::size_t i = 0; i < found.gl_pathc; ++i)
      files.push_back(fs::absolute(found.gl_pathv[i]).lexically_normal());
    globfree(&found);
    if (!files.empty()) return files;
  }
  throw InputError(fmt::format("there is no file {}; check the path", pattern));
}

std::vector<std::string> split_patterns(const std::string& text) {
  std::vector<std::string> patterns;
  for (const std::string& piece : support::split(text, ',')) {
    const bool in_parameters = !patterns.empty() && patterns.back().find('=') != std::string::npos;
    const bool is_name = piece.find('/') != std::string::npos ||
                         piece.find(".so") != std::string::npos ||
                         piece.find(".xml") != std::string::npos;
    if (in_parameters && !is_name && (piece.find_first_of("0123456789") == 0 || piece == "auto")) {
      patterns.back() += "," + piece;
    } else if (in_parameters && !is_name && piece.find('=') != std::string::npos) {
      patterns.back() += ":" + piece;
    } else {
      patterns.push_back(piece);
    }
  }
  return patterns;
}

std::vector<const RegisteredAlgorithm*> programs_named(const std::vector<std::string>& patterns,
                                                       const fs::path& directory) {
  std::vector<const RegisteredAlgorithm*> programs;
  for (const std::string& pattern : patterns) {
    if (pattern.starts_with('-') || support::to_lower(pattern).find(".xml") == std::string::npos)
      continue;
    if (const auto path = programs_in(parse_algorithm_name(pattern))) {
      for (const std::string& file : locate_programs(*path, directory))
        programs.push_back(&exchange::load_msccl(file));
    }
  }
  return programs;
}

}  // namespace collscope::config
