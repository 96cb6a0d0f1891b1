// Runs every check of scripts/gpu-check, whatever fails, and writes one result file.
#include <algorithm>
#include <array>
#include <cmath>

#include <CLI/CLI.hpp>
#include <collscope/error.hpp>

#include "checks.hpp"
#include "host/cpus.hpp"
#include "host/process.hpp"
#include "host/system_info.hpp"
#include "support/build_info.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"

namespace collscope::gpu_check {
namespace {

using support::Json;

struct Check {
  const char* name;
  Findings (*run)(const Options& options);
  int share_s;
};

// The shares add up to less than eight minutes. What a check leaves of its own goes to the next.
constexpr std::array checks{Check{"kernels", check_kernels, 20},
                            Check{"bandwidth", check_bandwidth, 15},
                            Check{"one-rank", check_one_rank, 35},
                            Check{"two-ranks", check_two_ranks, 90},
                            Check{"log", check_log, 35},
                            Check{"tuner", check_tuner, 20},
                            Check{"nccl-tests", compare_with_nccl_tests, 60},
                            Check{"shm", time_shared_memory, 180}};

// In the check's own process.
Json result_of(const Check& check, const Options& options) {
  try {
    const Findings findings = check.run(options);
    return {{"status", findings.faults.empty() ? "passed" : "failed"},
            {"summary", findings.summary},
            {"faults", findings.faults},
            {"figures", findings.figures}};
  } catch (const MachineError& error) {
    return {{"status", "not run"}, {"summary", error.what()}};
  } catch (const std::exception& error) {
    return {{"status", "failed"}, {"summary", error.what()}};
  }
}

Json run_apart(const Check& check, const Options& options, int limit_s) {
  const fs::path scratch = options.scratch / check.name;
  fs::create_directories(scratch);
  host::Command command{
      {}, {fs::read_symlink("/proc/self/exe"), "--alone", check.name, "--scratch", scratch}};
  if (options.is_quick) command.arguments.emplace_back("--quick");
  if (!options.nccl_tests.empty()) command.arguments.push_back(options.nccl_tests);
  const auto start = std::chrono::steady_clock::now();
  const host::Captured run = host::run_and_capture(command, std::chrono::seconds(limit_s));
  const std::optional<std::string> text = support::read_file(scratch / "result.json");
  Json result{
      {"name", check.name},
      {"seconds", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()}};
  result.update(text && run.status == 0
                    ? Json::parse(*text)
                    : Json{{"status", "failed"},
                           {"summary", run.status == 124
                                           ? fmt::format("it took over {} s", limit_s)
                                           : fmt::format("it ended with status {}: {}", run.status,
                                                         support::trim(run.errors))}});
  return result;
}

// The logs would otherwise go with the scratch directory.
void add_logs(Json& result, const fs::path& scratch) {
  constexpr std::size_t longest_log = 20'000;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(scratch)) {
    if (entry.path().filename() != "log.txt") continue;
    result["logs"][entry.path().lexically_relative(scratch).string()] =
        support::read_file(entry.path(), 0, longest_log).value_or("");
  }
}

void print_result(const Json& result) {
  constexpr std::size_t most_faults = 10;
  fmt::print("{:10} {:7} {:4.0f} s  {}\n", result["name"].get<std::string>(),
             result["status"].get<std::string>(), result["seconds"].get<double>(),
             result["summary"].get<std::string>());
  const auto faults = result.value("faults", std::vector<std::string>{});
  for (std::size_t i = 0; i < std::min(faults.size(), most_faults); ++i)
    fmt::print("    {}\n", faults[i]);
  std::fflush(stdout);
}

// The file is written after each check, so that an interrupted run leaves what it has.
int run_all(const std::vector<std::string>& chosen, const Options& options, const fs::path& out) {
  const host::SystemInfo system = host::detect_system();
  Json report{{"collscope", build_info::revision}, {"started", host::utc_now()},
              {"cpu", system.cpu_model},           {"cores", host::detect_cpus().cores},
              {"kernel", system.kernel},           {"checks", Json::array()}};
  support::replace_file(out, support::to_text(report, 1));
  int exit_code = support::exit_done;
  int left_s = 0;
  for (const Check& check : checks) {
    // A quick run is for tests, whose machine may be busy.
    left_s += options.is_quick ? 600 : check.share_s;
    if (!chosen.empty() && std::ranges::count(chosen, check.name) == 0) continue;
    if (check.run == compare_with_nccl_tests && options.nccl_tests.empty()) continue;
    Json result = run_apart(check, options, left_s);
    left_s -= static_cast<int>(std::ceil(result["seconds"].get<double>()));
    if (result["status"] != "passed") add_logs(result, options.scratch / check.name);
    if (result["status"] == "failed") exit_code = support::exit_failed;
    if (result["status"] == "not run" && exit_code == support::exit_done)
      exit_code = support::exit_stopped;
    print_result(result);
    report["checks"].push_back(result);
    support::replace_file(out, support::to_text(report, 1));
  }
  fmt::print("The results are in {}.\n", out.string());
  return exit_code;
}

int run(int argc, char** argv) {
  CLI::App app(
      "Checks collscope on a machine with a GPU. It exits with 1 if a check fails, and otherwise "
      "with 3 if one cannot run.",
      "gpu-check");
  std::vector<std::string> names(checks.size());
  std::ranges::transform(checks, names.begin(), &Check::name);
  Options options;
  std::vector<std::string> chosen;
  std::string out = "gpu-check.json";
  std::string alone;
  std::string scratch;
  std::string from = fs::current_path();
  app.add_option("ALL_REDUCE_PERF", options.nccl_tests,
                 "The program of nccl-tests, to compare times with");
  app.add_option("--out", out, "The result file")->capture_default_str();
  app.add_option("--only", chosen, "Runs only these checks")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(names));
  app.add_flag("--quick", options.is_quick,
               "Takes few samples of few sizes, so that times mean nothing");
  app.add_option("--alone", alone)->check(CLI::IsMember(names))->group("");
  app.add_option("--scratch", scratch)->required()->group("");
  app.add_option("--from", from)->group("");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? support::exit_done : support::exit_bad_input;
  }
  options.scratch = scratch;
  if (!alone.empty()) {
    const Json result = result_of(*std::ranges::find(checks, alone, &Check::name), options);
    support::replace_file(options.scratch / "result.json", support::to_text(result));
    return support::exit_done;
  }
  if (!options.nccl_tests.empty()) {
    options.nccl_tests = fs::path(from) / options.nccl_tests;
    if (!host::find_program(options.nccl_tests))
      throw InputError(options.nccl_tests + " is no program; name all_reduce_perf of nccl-tests");
  }
  return run_all(chosen, options, fs::path(from) / out);
}

}  // namespace
}  // namespace collscope::gpu_check

int main(int argc, char** argv) {
  try {
    return collscope::gpu_check::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return collscope::support::exit_bad_input;
  }
}
