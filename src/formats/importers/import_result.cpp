#include "formats/importers/import_result.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::importers {
namespace {

// 0 unless every node is known to hold as many ranks.
int even_ranks_per_node(const ImportedLaunch& launch, int ranks) {
  if (launch.nodes == 0 || ranks % launch.nodes != 0) return 0;
  const int share = ranks / launch.nodes;
  std::map<std::string, int> on_host;
  for (const std::string& host : launch.hosts) {
    if (++on_host[host] > share) return 0;
  }
  return share;
}

}  // namespace

bool steers_library(const std::string& variable) {
  return !support::glob_matches("@(SLURM_*|*_DEBUG*|*_COMM_ID|*_HOSTID|*_UUID|*_DUMP_FILE)",
                                variable, true);
}

void ImportedLaunch::distinguish(std::string name, std::string value) {
  if (!value.empty()) distinctions.emplace_back(std::move(name), std::move(value));
}

std::string place_in(const fs::path& file, int line) {
  return line == 0 ? file.string() : fmt::format("{}:{}", file.string(), line);
}

std::int64_t ImportedLaunch::rows() const {
  std::int64_t count = 0;
  for (const ImportedTime& time : times) count += time.rows;
  return count;
}

std::vector<std::string> ImportResult::report() const {
  std::vector<std::string> lines = warnings;
  std::ranges::move(account.lines(), std::back_inserter(lines));
  return lines;
}

void ImportResult::warn(const fs::path& file, const std::string& text) {
  const std::string line = fmt::format("{}: {}", file.string(), text);
  if (warnings.empty() || warnings.back() != line) warnings.push_back(line);
}

void ImportResult::add(ImportedLaunch launch, const SourceFile& source) {
  if (launch.times.empty()) return;
  const Hints& hints = source.hints;
  const int ranks = launch.times.front().call.world_ranks();
  launch.surroundings.inner_path = source.inner_path;
  for (const auto& [name, value] : launch.environment) {
    if (name == "NCCL_ALGO" || name == "NCCL_PROTO") {
      launch.settings.emplace_back(name, value);
    } else if (steers_library(name)) {
      launch.distinguish(name, value);
    }
  }
  if (!launch.hosts.empty()) {
    launch.nodes = static_cast<int>(std::set(launch.hosts.begin(), launch.hosts.end()).size());
  }
  // IMB also measures on fewer ranks than it was given, on nodes that it does not name.
  if (launch.nodes == 0 && (hints.nodes == 1 || hints.ranks == 0 || hints.ranks == ranks)) {
    launch.nodes = hints.nodes <= ranks ? hints.nodes : 0;
  }
  const int ranks_per_node = even_ranks_per_node(launch, ranks);
  for (ImportedTime& time : launch.times) time.call.ranks_per_node = ranks_per_node;
  if (launch.nodes > 0) launch.distinctions.emplace_back("nodes", std::to_string(launch.nodes));
  for (const auto& setting : hints.settings) {
    if (std::ranges::count(launch.settings, setting.first, &Settings::value_type::first) == 0) {
      launch.settings.push_back(setting);
    }
  }
  if (launch.library.empty()) launch.library = hints.library;
  launches.push_back(std::move(launch));
}

void ask_for(const std::string& place, std::string_view what, const char* flag) {
  throw InputError(
      fmt::format("{} does not say {}; give {}, once or once for each path", place, what, flag));
}

Call call_with_size(Call call, Count total_bytes) {
  const Call plain;
  if (!reduces(call.collective)) call.op = plain.op;
  if (!has_root(call.collective) || call.root < 0 || call.root >= call.ranks)
    call.root = plain.root;
  if (call.collective == Collective::barrier) call.datatype = plain.datatype;
  if (total_bytes < 0 || total_bytes > support::max_count)
    throw InputError("a size is negative, or beyond any machine's memory");
  call.count = total_bytes / size_bytes(call.datatype);
  return call;
}

}  // namespace collscope::importers
