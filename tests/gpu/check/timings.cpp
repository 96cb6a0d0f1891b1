// Times beside those of others: nccl-tests on the GPU, and Open MPI on the cores.
#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include <collscope/error.hpp>

#include "checks.hpp"
#include "host/cpus.hpp"
#include "host/process.hpp"
#include "stats/quantiles.hpp"
#include "support/text.hpp"

namespace collscope::gpu_check {
namespace {

using support::Json;
using TimesBySize = std::map<std::int64_t, std::vector<double>>;

// A row starts with the size, count, type, operator and root, and then the time out of place.
void add_nccl_tests_times(const std::string& program, TimesBySize& times_us) {
  const host::Captured run =
      host::run_and_capture({{},
                             {program, "-b", "1M", "-e", "256M", "-f", "4", "-g", "1", "-n", "20",
                              "-w", "20", "-N", "5"}});
  if (run.status != 0) throw std::runtime_error(program + " failed: " + run.output + run.errors);
  for (const std::string& line : support::split(run.output, '\n')) {
    std::istringstream words(line);
    std::int64_t bytes = 0;
    std::string other;
    double time_us = 0;
    if (words >> bytes >> other >> other >> other >> other >> time_us)
      times_us[bytes].push_back(time_us);
  }
}

double geometric_mean(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / static_cast<double>(values.size()));
}

}  // namespace

// The two programs take turns, so that both meet the same state of the machine.
Findings compare_with_nccl_tests(const Options& options) {
  constexpr double tolerance = 0.03;
  TimesBySize ours_us;
  TimesBySize theirs_us;
  for (int round = 0; round < (options.is_quick ? 1 : 7); ++round) {
    for (const Json& row :
         measure_rows(options, {"--memory=device", "--ranks=1", "--sync=nccl-tests", "--launches=1",
                                "--algorithms=nccl/default",
                                options.is_quick ? "--iterations=1" : "--iterations=20",
                                options.is_quick ? "--sizes=1M" : "--sizes=1M:256M:x4"})) {
      ours_us[row.at("bytes")].push_back(row.at("median_us"));
    }
    add_nccl_tests_times(options.nccl_tests, theirs_us);
  }
  Findings findings;
  std::vector<double> ratios;
  for (const auto& [bytes, times_us] : ours_us) {
    if (!theirs_us.contains(bytes))
      throw std::runtime_error(fmt::format("nccl-tests printed no time for {} bytes", bytes));
    const double ours = stats::median(times_us);
    const double theirs = stats::median(theirs_us.at(bytes));
    findings.figures.push_back(
        {{"bytes", bytes}, {"collscope_us", ours}, {"nccl_tests_us", theirs}});
    if (std::abs(ratios.emplace_back(ours / theirs) - 1) <= tolerance) continue;
    findings.faults.push_back(
        fmt::format("at {} bytes, {:.2f} us against {:.2f} us of nccl-tests", bytes, ours, theirs));
  }
  findings.summary = fmt::format("our times are {:.3f} to {:.3f} of theirs",
                                 std::ranges::min(ratios), std::ranges::max(ratios));
  return findings;
}

Findings time_shared_memory(const Options& options) {
  Findings findings;
  const int cores = host::detect_cpus().cores;
  for (int ranks = 2; ranks <= (options.is_quick ? 2 : std::clamp(cores, 2, 16)); ranks *= 2) {
    const Json rows = measure_rows(
        options, {fmt::format("--ranks={}", ranks), "--algorithms=default,shm/*", "--observe=false",
                  "--collectives=barrier,scan,allgatherv,alltoallv,gatherv," + eight_collectives,
                  "--cache=written", "--time-per-case=3ms", "--budget=55s",
                  options.is_quick ? "--sizes=64" : "--sizes=64:2M:x8",
                  options.is_quick ? "--launches=1" : "--launches=4"});
    std::vector<double> speedups;
    for (const Json& row : rows) {
      if (row.at("status") == "skipped") continue;
      if (row.at("status") != "ok") {
        findings.faults.push_back(
            fmt::format("{}: {}", describe_row(row), row.at("reason").dump()));
        continue;
      }
      Json& figure = findings.figures.emplace_back();
      for (const char* column :
           {"collective", "ranks", "bytes", "algorithm", "median_us", "speedup"}) {
        figure[column] = row.at(column);
      }
      if (row.at("algorithm") == "shm/auto" && row.at("speedup").is_number())
        speedups.push_back(row.at("speedup"));
    }
    if (speedups.empty()) throw std::runtime_error("shm/auto did not run");
    findings.summary += fmt::format("{} {:.2f}x at {} ranks",
                                    ranks == 2 ? "shm/auto against Open MPI's default:" : ",",
                                    geometric_mean(speedups), ranks);
  }
  return findings;
}

}  // namespace collscope::gpu_check
