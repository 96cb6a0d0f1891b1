#include <algorithm>
#include <chrono>

#include <fmt/format.h>

#include "host/cpus.hpp"
#include "host/kernel_file.hpp"
#include "site/doctor/finding.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::site {
namespace {

struct ClockReadings {
  /// The usual step between two readings that differ.
  double resolution_ns = 0;
  /// The share of the time that went to other work.
  double stolen = 0;
};

ClockReadings read_the_clock() {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  constexpr auto span = 200ms;
  constexpr auto interruption = 20us;
  constexpr std::size_t most_steps = 10'000;
  std::vector<Clock::duration> steps;
  steps.reserve(most_steps);
  Clock::duration lost{};
  const Clock::time_point start = Clock::now();
  for (Clock::time_point last = start; last - start < span;) {
    const Clock::time_point now = Clock::now();
    if (now > last && steps.size() < most_steps) steps.push_back(now - last);
    if (now - last > interruption) lost += now - last;
    last = now;
  }
  std::ranges::sort(steps);
  return {std::chrono::duration<double, std::nano>(steps[steps.size() / 2]).count(),
          lost / (1.0 * span)};
}

}  // namespace

Findings examine_machine(const fs::path& root) {
  const auto word_in = [&](const char* file) {
    return support::split(host::read_kernel_file(root / file), ' ').front();
  };
  Findings findings;
  const auto note = [&](const char* subject, bool is_fine, std::string text, const char* remedy) {
    findings.push_back({subject, is_fine ? Finding::Level::ok : Finding::Level::warning,
                        std::move(text), is_fine ? "" : remedy});
  };

  const ClockReadings clock = read_the_clock();
  const std::string source =
      word_in("sys/devices/system/clocksource/clocksource0/current_clocksource");
  note("timer",
       clock.resolution_ns <= 100 && source != "hpet" && source != "acpi_pm" && source != "jiffies",
       fmt::format("steps of {}{}", support::format_time(clock.resolution_ns),
                   source.empty() ? "" : ", from " + source),
       "use --sync batch for small sizes, or have the clock source set to tsc");
  note("noise", clock.stolen <= 0.01,
       fmt::format("a spinning core lost {:.2f}% of its time to other work", 100 * clock.stolen),
       "measure on nodes of your own (--exclusive), with nothing else running");

  const host::Cpus cpus = host::detect_cpus();
  if (const std::string load = word_in("proc/loadavg"); !load.empty()) {
    note("load", support::parse_real(load) <= 0.25 * cpus.machine_cores,
         fmt::format("{} on {}", load, support::plural(cpus.machine_cores, "core")),
         "wait for the other work to end, or measure in an allocation");
  }
  if (const std::string governor = word_in("sys/devices/system/cpu/cpu0/cpufreq/scaling_governor");
      !governor.empty()) {
    note("governor", governor == "performance", governor,
         "the clock rate follows the load; ask for `performance` (srun --cpu-freq=Performance)");
  }
  if (word_in("sys/devices/system/cpu/intel_pstate/no_turbo") == "0" ||
      word_in("sys/devices/system/cpu/cpufreq/boost") == "1") {
    note("turbo", false, "the clock rate depends on heat and on how many cores are busy",
         "compare only within a run, whose rivals are interleaved, or have boost switched off");
  }
  if (word_in("proc/sys/kernel/numa_balancing") == "1") {
    note("NUMA balancing", false, "the kernel moves pages while cases are timed",
         "have kernel.numa_balancing set to 0");
  }
  if (const std::string scope = word_in("proc/sys/kernel/yama/ptrace_scope");
      !scope.empty() && scope != "0") {
    note("single copy", false,
         fmt::format("ptrace_scope is {}, which can forbid cross-memory attach", scope),
         "have kernel.yama.ptrace_scope set to 0, or compare with single_copy=off");
  }
  return findings;
}

}  // namespace collscope::site
