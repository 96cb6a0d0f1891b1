// Checks the GPU library on a machine with one GPU, no network and no MPI. See scripts/gpu-check.
//
//   gpu_check kernels          every reduction against the processor's
//   gpu_check nccl RANKS       every collective, on one rank or on two that share the GPU
//   gpu_check bandwidth        the reduction kernel against the device's own copy
//   gpu_check times BYTES...   allreduce at one rank, back to back, in microseconds
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "backend/gpu_library.hpp"
#include "cpu/reduce_kernels.hpp"
#include "measure/clock.hpp"
#include "measure/host_pattern.hpp"
#include "measure/interleaved_benchmark.hpp"
#include "measure/observation.hpp"
#include "measure/sampler.hpp"
#include "measure/workspace.hpp"
#include "model/element.hpp"
#include "model/nccl_names.hpp"
#include "stats/quantiles.hpp"
#include "support/random.hpp"

namespace collscope {
namespace {

// One process, or two joined by a socket.
class ForkedTeam final : public measure::Team {
 public:
  explicit ForkedTeam(int size) : size_(size) {
    std::array<int, 2> ends{};
    if (size == 1 || socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()) != 0) return;
    rank_ = fork() == 0 ? 1 : 0;
    socket_ = ends.at(rank_);
    close(ends.at(1 - rank_));
  }
  int rank() const override { return rank_; }
  int size() const override { return size_; }
  void barrier() override { trade(""); }
  void max(std::span<std::int64_t> values) override {
    const std::string theirs = trade({reinterpret_cast<char*>(values.data()), values.size_bytes()});
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::int64_t value = 0;
      std::memcpy(&value, &theirs[i * sizeof value], sizeof value);
      values[i] = std::max(values[i], value);
    }
  }
  std::string broadcast(std::string text, int root) override {
    std::string theirs = trade(text);
    return rank_ == root ? text : theirs;
  }
  std::vector<std::string> gather(const std::string& text) override { return {text, trade(text)}; }
  void send(std::span<const std::int64_t> values, int /*to*/) override {
    trade({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  }
  void receive(std::span<std::int64_t> values, int /*from*/) override {
    std::ranges::copy(trade(""), reinterpret_cast<char*>(values.data()));
  }

 private:
  std::string trade(const std::string& own) const {
    if (size_ == 1) return own;
    std::string theirs(1 << 16, '\0');
    const ssize_t length = write(socket_, ("." + own).data(), own.size() + 1) < 0
                               ? 0
                               : read(socket_, theirs.data(), theirs.size());
    if (length < 1) throw MachineError("the other rank has ended");
    return theirs.substr(1, length - 1);
  }

  int size_;
  int rank_ = 0;
  int socket_ = -1;
};

std::vector<std::byte> random_elements(Datatype datatype, Count count, std::uint64_t seed) {
  std::vector<std::byte> bytes(count * size_bytes(datatype));
  with_element_type(datatype, [&]<class T>(T) {
    for (Count i = 0; i < count; ++i) {
      const auto drawn = static_cast<std::int64_t>(support::mix(seed, i));
      const T value(std::is_integral_v<T>
                        ? static_cast<Arithmetic<T>>(drawn)
                        : static_cast<Arithmetic<T>>(static_cast<double>(drawn) * 0x1p-57));
      std::memcpy(&bytes[i * sizeof(T)], &value, sizeof(T));
    }
  });
  return bytes;
}

// Offsets in elements, which put the operands in and out of line with each other.
bool kernel_agrees(measure::Device& device, Datatype datatype, Op op, Count count,
                   std::array<Count, 2> offsets) {
  const Count element = size_bytes(datatype);
  const Count bytes = (count + 8) * element;
  std::vector<std::byte> left = random_elements(datatype, count + 8, 1);
  const std::vector<std::byte> right = random_elements(datatype, count + 8, 2);
  const measure::GuardedBuffer a(bytes, device);
  const measure::GuardedBuffer b(bytes, device);
  device.fill(a.data(), bytes, left);
  device.fill(b.data(), bytes, right);
  const auto [i, j] = offsets;
  device.reduce(datatype, op, a.data() + i * element, a.data() + i * element,
                b.data() + j * element, count);
  cpu::reduce_kernel(datatype, op)(&left[i * element], &left[i * element], &right[j * element],
                                   count);
  std::vector<std::byte> result(bytes);
  device.read(result, a.data());
  const bool agrees = result == left && !device.find_difference(a.data(), bytes, left);
  left[bytes / 2] = ~left[bytes / 2];
  return agrees && device.find_difference(a.data(), bytes, left) == bytes / 2;
}

// The GPU must write what the processor expects, accept it, and then find one flipped bit.
bool pattern_agrees(measure::Device& device, Datatype datatype, Op op, int stride) {
  const Call call{.collective = Collective::reduce_scatter,
                  .ranks = 2,
                  .datatype = datatype,
                  .op = op,
                  .count = 6000};
  const measure::DataPattern pattern = measure::ExactData(call, 1, true).pattern(1, 500, 5000);
  measure::PatternView view = pattern.view();
  view.stride = stride;
  view.checks_gaps = true;
  std::vector<std::byte> copy(view.count * view.element_bytes * stride);
  const measure::GuardedBuffer buffer(std::ssize(copy), device);
  device.fill(buffer.data(), std::ssize(copy), copy);
  device.write(buffer.data(), view);
  for (const measure::PatternPart part :
       {measure::PatternPart::stamps, measure::PatternPart::leads}) {
    ++(part == measure::PatternPart::stamps ? view.turn.stamps : view.turn.leads);
    measure::PatternView stamps = view;
    stamps.part = part;
    if (!device.find_mismatch(buffer.data(), stamps) && view.element_bytes >= 4) return false;
    device.write(buffer.data(), stamps);
  }
  device.read(copy, buffer.data());
  if (measure::find_pattern_mismatch(copy.data(), view) ||
      device.find_mismatch(buffer.data(), view)) {
    return false;
  }
  copy.back() ^= std::byte{1};
  device.fill(buffer.data(), std::ssize(copy), copy);
  const std::optional<Count> found = device.find_mismatch(buffer.data(), view);
  return found && found == measure::find_pattern_mismatch(copy.data(), view);
}

int check_kernels(measure::Device& device) {
  int failures = 0;
  int checks = 0;
  for (const Datatype datatype : fixed_width_datatypes) {
    for (const Op op : all_ops) {
      for (const auto& [count, i, j] :
           {std::array<Count, 3>{1, 1, 1}, {5003, 0, 0}, {5003, 3, 3}, {5003, 1, 2}}) {
        if (!is_defined_on(op, datatype)) continue;
        ++checks;
        if (kernel_agrees(device, datatype, op, count, {i, j})) continue;
        fmt::print("WRONG: {} {} of {} elements at {} and {}\n", name_of(datatype), name_of(op),
                   count, i, j);
        ++failures;
      }
    }
    for (const auto& [op, stride] : {std::pair{Op::sum, 1}, {Op::prod, 2}}) {
      ++checks;
      if (pattern_agrees(device, datatype, op, stride)) continue;
      fmt::print("WRONG: the check data for {} {}\n", name_of(datatype), name_of(op));
      ++failures;
    }
  }
  fmt::print("kernels: {} of {} agree with the processor\n", checks - failures, checks);
  return failures;
}

struct Tally final : measure::BenchmarkLog {
  void begin(int /*case_id*/) override {}
  void commit(int case_id, const Outcome& outcome,
              const std::vector<std::int64_t>& /*samples*/) override {
    ++counts[outcome.status];
    if (is_failure(outcome.status)) {
      fmt::print("FAILED: {}: {}\n", names.at(case_id), outcome.reason);
    }
  }
  std::vector<std::string> names;
  std::map<Status, int> counts;
};

int check_nccl(measure::Team& team, backend::GpuLibrary& gpu) {
  Tally tally;
  const measure::FingerprintContext context{team, nullptr, gpu.device().free_bytes(), gpu.device()};
  for (const Collective collective : all_collectives) {
    if (!traits_of(collective).is_in_nccl) continue;
    std::vector<std::string> names{nccl_default, "nccl/default:graph=1",
                                   "nccl/default:registered=1", "nccl/ring+ll"};
    names.emplace_back(collective == Collective::allreduce || collective == Collective::bcast ||
                               collective == Collective::reduce
                           ? "ref/bine_bandwidth@nccl"
                       : has_root(collective)               ? "ref/linear@nccl"
                       : collective == Collective::alltoall ? "ref/pairwise@nccl"
                                                            : "ref/ring@nccl");
    if (collective == Collective::allreduce) {
      names.insert(names.end(), {"nccl/tree+simple", "nccl/nvls+simple"});
    }
    for (const auto& [datatype, op] :
         {std::pair{Datatype::float32, Op::sum}, {Datatype::bfloat16, Op::avg}}) {
      const Call call{.collective = collective,
                      .ranks = team.size(),
                      .datatype = datatype,
                      .op = reduces(collective) ? op : Op::sum,
                      .in_place = op == Op::avg && has_in_place_form(collective),
                      .count = 20'000,
                      .memory = Memory::device};
      std::vector<measure::Candidate> candidates;
      std::vector<std::unique_ptr<Implementation>> owned;
      for (const std::string& name : names) {
        candidates.push_back({static_cast<int>(tally.names.size()), name,
                              owned.emplace_back(gpu.implementation({call, name})).get()});
        tally.names.push_back(fmt::format("{} ({})", name, describe(call)));
      }
      measure::run_interleaved_benchmark({team,
                                          tally,
                                          {.time_per_case_ns = 1, .iterations = 2},
                                          context.memory_bytes,
                                          0,
                                          context.space},
                                         call, candidates, 1);
    }
  }
  const Case forced{{.ranks = team.size(), .count = 1000, .memory = Memory::device},
                    "nccl/tree+simple"};
  const std::string seen = backend::observe_nccl(context, forced, gpu).algorithm;
  const int failures = static_cast<int>(tally.names.size()) - tally.counts[Status::ok] -
                       tally.counts[Status::skipped];
  if (team.rank() > 0) return failures;
  fmt::print("{}, ranks {}: {} right, {} skipped, {} failed; its log says \"{}\"\n", gpu.library(),
             team.size(), tally.counts[Status::ok], tally.counts[Status::skipped], failures, seen);
  return failures + (team.size() > 1 && seen != forced.algorithm ? 1 : 0);
}

// Bytes read and written: a copy moves two vectors, and a reduction three.
void print_bandwidth(measure::Device& device) {
  constexpr Count bytes = 256 << 20;
  const measure::GuardedBuffer a(bytes, device);
  const measure::GuardedBuffer b(bytes, device);
  const auto gigabytes_a_second = [&](int vectors, auto enqueue) {
    constexpr int calls = 20;
    std::vector<double> rates;
    for (int repeat = 0; repeat < 11; ++repeat) {
      const std::int64_t start_ns = measure::now_ns();
      for (int call = 0; call < calls; ++call) enqueue();
      device.wait();
      rates.push_back(static_cast<double>(vectors * bytes * calls) /
                      static_cast<double>(measure::now_ns() - start_ns));
    }
    return stats::median(rates);
  };
  const double copy = gigabytes_a_second(2, [&] { device.copy(a.data(), b.data(), bytes); });
  fmt::print("256 MiB: a copy moves {:.0f} GB/s. The target for a sum is 0.90 of that.\n", copy);
  for (const Datatype type : fixed_width_datatypes) {
    const double sum = gigabytes_a_second(3, [&] {
      device.reduce(type, Op::sum, a.data(), a.data(), b.data(), bytes / size_bytes(type));
    });
    fmt::print("  {:9} {:5.0f} GB/s  {:.2f}\n", name_of(type), sum, sum / copy);
  }
}

void print_time(measure::Team& team, backend::GpuLibrary& gpu, Count bytes) {
  const Call call{.count = bytes / 4, .memory = Memory::device};
  const measure::Workspace workspace(call, 0, 0, gpu.device());
  const std::unique_ptr<Implementation> nccl = gpu.implementation({call, nccl_default});
  const std::unique_ptr<Prepared> prepared = nccl->prepare(call);
  const int calls = Method{.sync = Sync::batch}.calls_per_sample();
  const std::vector<std::int64_t> times_ns =
      measure::take_samples(team, *prepared, workspace.buffers(), 25, calls).times_ns;
  fmt::print("{} {:.2f}\n", bytes, stats::median({times_ns.begin(), times_ns.end()}) / calls / 1e3);
}

int check(const std::vector<std::string>& words) {
  ForkedTeam team(words.at(0) == "nccl" ? std::stoi(words.at(1)) : 1);
  const Placement placement(std::vector<int>(team.size()));
  const auto gpu = backend::open_gpu({team, placement, 60'000'000'000, words[0] == "nccl",
                                      team.size() > 1, words[0] != "kernels"});
  int failures = 0;
  if (words[0] == "kernels") {
    for (const auto& [key, value] : gpu->device().describe()) fmt::print("{}: {}\n", key, value);
    failures = check_kernels(gpu->device());
  }
  if (words[0] == "nccl") failures = check_nccl(team, *gpu);
  if (words[0] == "bandwidth") print_bandwidth(gpu->device());
  for (std::size_t i = 1; words[0] == "times" && i < words.size(); ++i) {
    print_time(team, *gpu, std::stoll(words[i]));
  }
  if (team.rank() == 0) wait(nullptr);
  return failures > 0 ? 1 : 0;
}

}  // namespace
}  // namespace collscope

int main(int argc, char** argv) {
  try {
    return collscope::check({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 3;
  }
}
