// Stands in for a launcher and all its ranks. It writes what they would, through the runner's own
// writers, with made-up times. It follows an Open MPI rules file as the library would.
//
//   stand_in_launcher RANKS RANKS_PER_NODE RUNNER ARGUMENTS...
#include <cmath>
#include <cstdio>
#include <fstream>
#include <sstream>

#include <fmt/format.h>

#include "config/experiment.hpp"
#include "formats/rules/conformance_calls.hpp"
#include "host/environment.hpp"
#include "plan/call_cost.hpp"
#include "results/launch_log.hpp"
#include "results/rank_table.hpp"
#include "support/random.hpp"
#include "support/text.hpp"

namespace collscope {
namespace {

// It arrives late in every call, and is not among the evenly spread ranks of a sample.
constexpr int late_rank = 20001;

double fraction(std::uint64_t seed, std::uint64_t value) {
  return static_cast<double>(support::below(support::mix(seed, value), 1000)) / 1000;
}

support::Json describe_ranks(int ranks, int per_node) {
  support::Json all = support::Json::array();
  for (int rank = 0; rank < ranks; ++rank) {
    const int node = rank / per_node;
    const int core = rank % per_node;
    const std::string host = fmt::format("nid{:06}", 1000 + node);
    all.push_back(
        {{"rank", rank},
         {"node", node},
         {"host", host},
         {"switch_path", fmt::format("top.g{}.{}", node / 64, host)},
         {"cpu", "A made-up processor with 64 cores"},
         {"memory_bytes", (Count{250} << 30U) + 4096 * support::below(support::mix(1, node), 8)},
         {"binding", fmt::format("{},{}", core, core + per_node)},
         {"cores", 1},
         {"numa_nodes", support::Json::array({core / 16})},
         {"governor", "performance"},
         {"kernel", "Linux 5.14.21"},
         {"gpu", nullptr},
         {"reduction_kernels", "avx2"}});
  }
  return all;
}

RankProfile profile_of(int rank, int steps, double time_ns, int round) {
  RankProfile own{time_ns * (rank == late_rank ? 0.5 : fraction(round, rank) / 100)};
  own.rank = rank;
  for (int step = 1; step <= steps; ++step) {
    own.stages.push_back(
        {"exchange", step, step, Activity::communication, 64, 0.9 * time_ns / steps});
    own.stages.push_back({"exchange", step, step, Activity::reduction, 64, 0.1 * time_ns / steps});
  }
  if (round == 1) own.timeline = own.stages;
  return own;
}

std::string profile_of_all(int id, int ranks, double time_ns, int round) {
  constexpr int steps = 30;
  std::vector<results::RankDelays> delays;
  delays.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank)
    delays.push_back(results::delays_of(profile_of(rank, 1, time_ns, round)));
  std::vector<std::string> texts(ranks);
  for (const int rank : results::sample_of_ranks(delays)) {
    texts[rank] = results::to_text(profile_of(rank, steps, time_ns, round));
  }
  return results::profile_line(
      id, {time_ns, time_ns, 100, {LinkSpeed{300, 10}, LinkSpeed{2000, 20}}}, texts);
}

// Our files name each collective, each block and each algorithm in a comment. Empty for the number
// 99, which fails the call.
std::string algorithm_by_rules(const Call& call) {
  const auto file = host::environment_variable("OMPI_MCA_coll_tuned_dynamic_rules_filename");
  std::string chosen = default_algorithm;
  bool is_its_collective = false;
  bool is_its_block = false;
  for (const std::string& line :
       support::split(support::read_file(file.value_or("")).value_or(""), '\n')) {
    std::istringstream stream(line.substr(0, line.find('#')));
    const std::vector<Count> numbers{std::istream_iterator<Count>(stream), {}};
    const std::string comment = support::split(line, '#').back();
    if (numbers.size() == 1 && comment != "communicator sizes")
      is_its_collective = comment == name_of(call.collective);
    if (numbers.size() == 2) is_its_block = is_its_collective && numbers[0] <= call.ranks;
    if (numbers.size() != 4 || !is_its_block || numbers[0] > call.bytes()) continue;
    chosen = numbers[1] == 0 ? default_algorithm : numbers[1] == 99 ? "" : "mpi/" + comment;
  }
  return chosen;
}

void time_case(results::LaunchWriter& writer, int id, const Case& which, int round,
               bool has_phases) {
  const int nodes = which.call.ranks / which.call.ranks_per_node;
  const double time_ns = plan::model_call_ns(which, nodes) * (1 + fraction(id, round) / 50) *
                         (which.algorithm == default_algorithm ? 1 : 0.5);
  if (has_phases) writer.add_profile(id, profile_of_all(id, which.call.ranks, time_ns, round));
  std::vector<std::int64_t> samples_ns(100);
  for (std::size_t i = 0; i < samples_ns.size(); ++i)
    samples_ns[i] = std::llround(time_ns * (1 + fraction(id, i) / 20));
  writer.commit(id, {.status = Status::ok, .blocks = {{0, 0, std::ssize(samples_ns)}}}, samples_ns);
}

void write_launch(const results::LaunchDirectory& launch, int per_node) {
  const results::Manifest manifest =
      results::RunDirectory(launch.path().parent_path().parent_path()).read_manifest();
  const bool has_phases = config::parse_experiment(manifest.experiment, "manifest").method.phases;
  const results::LaunchOrder order = launch.read_order();
  const int nodes = (order.ranks + per_node - 1) / per_node;
  support::replace_file(launch.metadata(),
                        results::metadata_text({{"library", manifest.library},
                                                {"nodes", nodes},
                                                {"environment", host::recordable_environment()}},
                                               describe_ranks(order.ranks, per_node)));
  results::LaunchWriter writer(launch, {order.round, nodes, false, "job " + order.job_id});
  for (const int id : order.cases) {
    const Case& which = manifest.cases[id];
    if (order.round > 0) {
      time_case(writer, id, which, order.round, has_phases);
      continue;
    }
    const std::string ran =
        which.algorithm == default_algorithm ? algorithm_by_rules(which.call) : which.algorithm;
    writer.observe(id,
                   {.algorithm = ran == default_algorithm ? "" : ran,
                    .fingerprint = ran.empty() ? "" : "traffic " + ran.substr(0, ran.find(':'))});
  }
}

void pass_conformance(const fs::path& folder) {
  std::ofstream results(folder / rules::conformance_results_file, std::ios::app);
  results << "started\n";
  std::ifstream calls(folder / rules::conformance_calls_file);
  for (std::string line; std::getline(calls, line);) results << "ok\n";
}

}  // namespace
}  // namespace collscope

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 5) return 1;
  if (words[3] == "--conformance") collscope::pass_conformance(words[4]);
  if (words[3] == "--launch")
    collscope::write_launch(collscope::results::LaunchDirectory(words[4]), std::stoi(words[1]));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
