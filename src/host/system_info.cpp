#include "host/system_info.hpp"

#include <sched.h>
#include <sys/utsname.h>

#include <array>
#include <charconv>
#include <ctime>
#include <limits>

#include <fmt/format.h>

#include "host/environment.hpp"
#include "host/kernel_file.hpp"
#include "support/text.hpp"

namespace collscope::host {
namespace {

// The rest of the first line that starts with `key`, without the separator.
std::string field(const fs::path& path, std::string_view key) {
  for (const std::string& line : support::split(read_kernel_file(path), '\n')) {
    if (!line.starts_with(key)) continue;
    const auto start = line.find_first_not_of(" \t:", key.size());
    return start == std::string::npos ? "" : line.substr(start);
  }
  return "";
}

std::optional<std::int64_t> number(const fs::path& path, std::string_view key = "") {
  const std::string text = field(path, key);
  std::int64_t value = 0;
  const std::errc error = std::from_chars(text.data(), text.data() + text.size(), value).ec;
  return error == std::errc{} ? std::optional(value) : std::nullopt;
}

// Batch systems limit a job's memory through a control group, or one of its ancestors.
std::int64_t control_group_free_bytes() {
  std::int64_t free_bytes = std::numeric_limits<std::int64_t>::max();
  for (const std::string& line : support::split(read_kernel_file("/proc/self/cgroup"), '\n')) {
    const std::vector<std::string> parts = support::split(line, ':');
    if (parts.size() != 3 || (!parts[1].empty() && parts[1] != "memory")) continue;
    const bool unified = parts[1].empty();
    for (fs::path group = parts[2];; group = group.parent_path()) {
      const fs::path at = fs::path("/sys/fs/cgroup") / parts[1] / group.relative_path();
      const auto limit = number(at / (unified ? "memory.max" : "memory.limit_in_bytes"));
      const auto used = number(at / "memory.stat", unified ? "anon " : "total_rss ");
      if (limit) free_bytes = std::min(free_bytes, *limit - used.value_or(0));
      if (!group.has_relative_path()) break;
    }
  }
  return free_bytes;
}

}  // namespace

SystemInfo detect_system() {
  utsname names{};
  uname(&names);
  return {.host = names.nodename,
          .kernel = fmt::format("{} {} {}", names.sysname, names.release, names.machine),
          .cpu_model = field("/proc/cpuinfo", "model name"),
          .governor = field(
              fmt::format("/sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor", sched_getcpu()),
              ""),
          .memory_bytes = number("/proc/meminfo", "MemTotal").value_or(0) * 1024};
}

std::int64_t free_memory_bytes() {
  const std::optional<std::int64_t> available_kib = number("/proc/meminfo", "MemAvailable");
  const std::int64_t free_bytes = control_group_free_bytes();
  return available_kib ? std::min(*available_kib * 1024, free_bytes) : free_bytes;
}

std::string utc_now(const char* format) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), format, gmtime_r(&now, &parts));
  return text.data();
}

std::string switch_path_of(const std::string& host, const fs::path& root) {
  // Without a topology plug-in, SLURM gives only the host's name.
  std::string path = environment_variable("SLURM_TOPOLOGY_ADDR").value_or("");
  if (path.find('.') != std::string::npos) return path;
  // x1402c3s5b0n1: the cabinet, chassis, slot, board and node.
  const std::string xname = support::read_file(root / "etc/cray/xname").value_or("");
  if (!support::glob_matches("x+([0-9])c[0-9]*", xname, true)) return path;
  return "top." + xname.substr(0, xname.find('c')) + "." + host.substr(0, host.find('.'));
}

}  // namespace collscope::host
