// The rank plays the part of the communication stream. Its computation is only a time before which
// a call may not start, so overlap needs no thread and no help from the library.
#include "runner/replay_executor.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <limits>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "host/environment.hpp"
#include "host/system_info.hpp"
#include "measure/check.hpp"
#include "model/algorithm_id.hpp"
#include "replay/parts.hpp"
#include "runner/agreement.hpp"
#include "runner/gpus.hpp"
#include "support/exit_code.hpp"
#include "support/units.hpp"

namespace collscope::runner {
namespace {

// Rank 0 reads for all.
replay::Part receive_part(measure::Team& team, const fs::path& order) {
  std::ifstream file;
  agree_on(team, [&] {
    if (team.rank() == 0) file.open(order / replay::parts_file);
    if (!file)
      throw MachineError(fmt::format(
          "rank 0 cannot read {}; start in a directory that the nodes share", order.string()));
  });
  std::string own;
  std::int64_t bytes = 0;
  if (team.rank() > 0) {
    team.receive({&bytes, 1}, 0);
    std::vector<std::int64_t> words(bytes / 8 + 1);
    team.receive(words, 0);
    return replay::parse_part(
        {reinterpret_cast<const char*>(words.data()), static_cast<std::size_t>(bytes)});
  }
  // A failed read ends the launch, so that no rank waits for a part that never comes.
  file.exceptions(std::ios::badbit);
  std::getline(file, own);
  std::string line;
  for (int rank = 1; std::getline(file, line); ++rank) {
    bytes = std::ssize(line);
    std::vector<std::int64_t> words(bytes / 8 + 1);
    std::memcpy(words.data(), line.data(), bytes);
    team.send({&bytes, 1}, rank);
    team.send(words, rank);
  }
  return replay::parse_part(own);
}

// Some of the launch's ranks, which make calls among themselves.
struct ReplayGroup {
  explicit ReplayGroup(std::unique_ptr<backend::Bootstrap> members) : ranks(std::move(members)) {}
  std::unique_ptr<backend::Bootstrap> ranks;
  backend::Backends backends{*ranks};
};

class ReplayExecutor {
 public:
  ReplayExecutor(backend::Bootstrap& bootstrap, const fs::path& order)
      : bootstrap_(bootstrap), team_(bootstrap.team()), part_(receive_part(team_, order)) {
    std::string text;
    agree_on(team_, [&] {
      if (team_.rank() == 0 && fs::exists(order / replay::tuning_link))
        text = to_json(rules::read_decision_table(order / replay::tuning_link));
    });
    text = team_.broadcast(text, 0);
    agree_on(team_, [&] {
      if (!text.empty())
        rules::load_programs(table_.emplace(rules::parse_decision_table(text)),
                             order / replay::tuning_link);
    });
    take_gpus_if_needed();
    // All ranks go by the script's numbers, so none waits for one that waits elsewhere.
    for (const auto& [id, members] : part_.groups)
      groups_.try_emplace(id, bootstrap.among(members));
    require_memory();
    std::optional<std::string> fault;
    for (const auto& [id, kind] : part_.kinds) {
      const std::optional<std::string> own = prepare(id, kind);
      if (!fault) fault = own;
    }
    if (const auto first = team_.first_complaint(fault))
      throw AgreedFailure(*first, support::exit_failed);
  }

  // Short scripts are repeated after a warm-up, and the median pass stands for them.
  std::string run() {
    constexpr std::int64_t enough_ns = 300'000'000;
    constexpr std::size_t most_passes = 100;
    const Buffers buffers = allocate();
    std::multimap<std::int64_t, workload::RankCosts> passes;
    for (std::int64_t spent_ns = 0; spent_ns < enough_ns && passes.size() < most_passes;) {
      workload::RankCosts costs = pass(buffers);
      std::int64_t slowest_ns = costs.total_ns;
      team_.max({&slowest_ns, 1});
      if (team_.is_simulated()) return replay::costs_line(costs, algorithms_);
      if (spent_ns > 0 || slowest_ns >= enough_ns) passes.emplace(slowest_ns, std::move(costs));
      spent_ns += slowest_ns + 1;
    }
    return replay::costs_line(std::next(passes.begin(), std::ssize(passes) / 2)->second,
                              algorithms_);
  }

 private:
  void take_gpus_if_needed() {
    if (!team_.any(!part_.kinds.empty() &&
                   part_.kinds.begin()->second.call.memory == Memory::device))
      return;
    constexpr std::int64_t deadline_ns = 600'000'000'000;
    gpus_ = take_gpus({team_, bootstrap_.placement(), deadline_ns, false,
                       host::environment_variable("COLLSCOPE_SHARE_GPU") == "1"});
    if (!gpus_.library)
      throw AgreedFailure(gpus_.missing.value_or(gpus_.shortage.value_or("")),
                          support::exit_stopped);
    if (gpus_.crowding && team_.rank() == 0) spdlog::warn("{}", *gpus_.crowding);
  }

  MemorySpace& space() const { return gpus_.library ? gpus_.library->device() : host_memory(); }

  // Input, output, and as much again for scratch or the library.
  void require_memory() {
    for (const auto& [id, kind] : part_.kinds)
      vector_bytes_ = std::max(vector_bytes_, kind.call.bytes());
    const Placement& world = bootstrap_.placement();
    const Count free = gpus_.library ? gpus_.library->device().free_bytes()
                                     : host::free_memory_bytes() /
                                           std::ssize(world.members(world.node_of(team_.rank())));
    agree_on(team_, [&] {
      for (const auto& [id, kind] : part_.kinds) {
        if (gpus_.library || kind.call.count <= std::numeric_limits<int>::max()) continue;
        throw InputError(fmt::format("a call of {} has 2^31 elements or more; add --scale",
                                     support::format_size(kind.call.bytes())));
      }
      if (team_.is_simulated() || 4 * vector_bytes_ < free) return;
      throw InputError(
          fmt::format("a call of {} needs more than a rank's {} of free memory; add --scale",
                      support::format_rough_size(static_cast<double>(vector_bytes_)),
                      support::format_rough_size(static_cast<double>(free))));
    });
  }

  // Throws Unsupported.
  std::unique_ptr<Prepared> prepare_by(ReplayGroup& group, const Call& call,
                                       const std::string& algorithm) const {
    if (gpus_.library)
      return gpus_.library->default_among(group.ranks->team(), group.ranks->placement())
          .prepare(call);
    Implementation& implementation = group.backends.implementation({call, algorithm});
    if (const Refusal reason = implementation.refuses(call)) throw Unsupported(*reason);
    return implementation.prepare(call);
  }

  // The library carries its own rules out. Returns what is wrong with the result.
  std::optional<std::string> prepare(int id, const workload::CallKind& kind) {
    ReplayGroup& group = groups_.at(kind.group);
    const rules::Rule* rule =
        replay::rule_for(table_ ? &*table_ : nullptr, kind, group.ranks->placement().nodes());
    if (rule != nullptr && team_.is_simulated() &&
        (rule->layer == rules::Layer::library || AlgorithmId(rule->algorithm).family == "shm"))
      rule = nullptr;
    std::string algorithm = rule != nullptr && rule->layer == rules::Layer::preload
                                ? rule->algorithm
                                : default_algorithm;
    if (kind.is_message) algorithm = "ref/linear";  // one send, where a library might cut it up
    std::unique_ptr<Prepared>& prepared = prepared_[id];
    try {
      prepared = prepare_by(group, kind.call, algorithm);
    } catch (const Unsupported&) {
      rule = nullptr;
      prepared = prepare_by(group, kind.call, algorithm = default_algorithm);
    }
    algorithms_[id] = rule != nullptr ? rule->algorithm : replay::baseline_of(kind.call);
    scratch_bytes_ = std::max(scratch_bytes_, prepared->scratch_bytes());

    // A simulation has all ranks' memory in one process, so it checks a short vector.
    Call checked = kind.call;
    std::unique_ptr<Prepared> shorter;
    if (team_.is_simulated() && checked.bytes() > 1 << 20 &&
        AlgorithmId(algorithm).family != "msccl") {
      checked.count = Count{16} * checked.ranks;
      shorter = prepare_by(group, checked, algorithm);
    }
    if (checked.collective == Collective::barrier || !measure::ExactData::exists_for(checked))
      return std::nullopt;
    Prepared& subject = shorter ? *shorter : *prepared;
    const measure::Workspace workspace(checked, group.ranks->team().rank(), subject.scratch_bytes(),
                                       space());
    const measure::CheckedCall result =
        measure::check_first_calls(group.ranks->team(), subject, workspace, id);
    if (result.status == Status::ok) return std::nullopt;
    return fmt::format("{} is {} for {}: {}", algorithms_[id], name_of(result.status),
                       describe(checked), result.reason);
  }

  // Zeros, which stay zeros under any operator.
  Buffers allocate() {
    const Count pitch = (vector_bytes_ / 4096 + 1) * 4096;
    const Count bytes = 2 * pitch + scratch_bytes_;
    std::byte* start = nullptr;
    if (team_.is_simulated()) {
      void* untouched = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (untouched == MAP_FAILED) throw std::bad_alloc();
      start = static_cast<std::byte*>(untouched);
    } else {
      start = memory_.emplace(bytes, space()).data();
      space().fill(start, bytes, std::vector<std::byte>(4096));
    }
    return {start, start + pitch, start + 2 * pitch};
  }

  workload::RankCosts pass(const Buffers& buffers) {
    workload::RankProgress progress(part_.events);
    team_.barrier();
    bootstrap_.skip_data(true);
    const std::int64_t start_ns = team_.now_ns();
    while (const std::optional<workload::RankProgress::Due> due = progress.next()) {
      Prepared& prepared = *prepared_[due->kind];
      team_.wait_until(start_ns + due->start_ns);
      prepared.run(buffers);
      progress.end_call(team_.now_ns() - start_ns);
    }
    team_.barrier();
    bootstrap_.skip_data(false);
    return progress.costs();
  }

  backend::Bootstrap& bootstrap_;
  measure::Team& team_;
  replay::Part part_;
  std::optional<rules::DecisionTable> table_;
  std::map<int, ReplayGroup> groups_;
  Gpus gpus_;
  std::optional<measure::GuardedBuffer> memory_;
  std::map<int, std::unique_ptr<Prepared>> prepared_;
  std::map<int, std::string> algorithms_;
  Count vector_bytes_ = 0;
  Count scratch_bytes_ = 0;
};

}  // namespace

int perform_script(backend::Bootstrap& bootstrap, const fs::path& order) {
  measure::Team& team = bootstrap.team();
  const std::vector<std::string> lines = team.gather(ReplayExecutor(bootstrap, order).run());
  agree_on(team, [&] {
    if (team.rank() == 0)
      support::replace_file(order / replay::costs_file, fmt::format("{}", fmt::join(lines, "")));
  });
  return support::exit_done;
}

}  // namespace collscope::runner
