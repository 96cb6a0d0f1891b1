// The entry point of the GPU library.
#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include "formats/exchange/algorithm_files.hpp"
#include "gpu/nccl/implementations.hpp"
#include "model/algorithm_id.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace collscope::gpu {
namespace {

using ConfigurationFiles = std::map<std::string, std::map<std::string, std::string>>;

// NCCL copies these into the environment on its first call, where that has no value. Doing so now
// keeps a forced choice from taking their place for good.
ConfigurationFiles apply_configuration_files() {
  const char* chosen = std::getenv("NCCL_CONF_FILE");
  const char* home = std::getenv("HOME");
  ConfigurationFiles files;
  for (const std::string& file :
       {chosen != nullptr ? chosen : fmt::format("{}/.nccl.conf", home != nullptr ? home : ""),
        std::string("/etc/nccl.conf")}) {
    for (const std::string& line : support::split(support::read_file(file).value_or(""), '\n')) {
      const auto equals = line.find('=');
      if (line.starts_with('#') || equals == std::string::npos) continue;
      files[file][line.substr(0, equals)] = line.substr(equals + 1);
      setenv(line.substr(0, equals).c_str(), line.substr(equals + 1).c_str(), 0);
    }
  }
  return files;
}

// It runs before NCCL starts its threads, after which the environment must stay in place.
ConfigurationFiles prepare_environment(const backend::GpuRequest& request) {
  if (request.shares) {
    setenv("NCCL_HOSTID", fmt::format("rank-{}", request.team.rank()).c_str(), 1);
    setenv("NCCL_SOCKET_IFNAME", "lo", 0);
    setenv("NCCL_IB_DISABLE", "1", 0);
  }
  ConfigurationFiles files = apply_configuration_files();
  // Or a graph would register its buffers unasked, and keep that after they are freed.
  setenv("NCCL_GRAPH_REGISTER", "0", 0);
  return files;
}

// Within a node, NCCL can register only memory of its own. nccl-tests always uses that.
constexpr Allocator nccl_allocator{
    [](std::size_t bytes) {
      void* memory = nullptr;
      const Count length = rounded_up(static_cast<Count>(bytes), registration_unit_bytes);
      return ncclMemAlloc(&memory, length) == ncclSuccess ? memory : nullptr;
    },
    [](void* memory) { ncclMemFree(memory); }, true};

CommunicatorKind kind_for(const Case& which) {
  const AlgorithmId id(which.algorithm);
  return {nccl_choice_of(which.algorithm), which.call.split, id.number("graph", 0) == 1,
          id.number("symmetric", 0) == 1    ? Registration::symmetric
          : id.number("registered", 0) == 1 ? Registration::local
                                            : Registration::none,
          id.number("symmetric", 0) == 1 ? which.algorithm : ""};
}

// NCCL 2.19 logs no call, so its table must tell. It shows where NCCL has put ring in the place of
// a forced algorithm. Whether the switches serve a call also depends on the datatype, which it does
// not.
std::string only_usable_choice(const std::set<NcclChoice>& usable) {
  if (usable.empty()) return "";
  const NcclChoice& first = *usable.begin();
  if (first.algorithm != usable.rbegin()->algorithm ||
      (first.algorithm != "ring" && first.algorithm != "tree")) {
    return "";
  }
  return "nccl/" + first.algorithm + (usable.size() == 1 ? "+" + first.protocol : "");
}

class NcclLibrary final : public backend::GpuLibrary {
 public:
  explicit NcclLibrary(const backend::GpuRequest& request)
      : files_(prepare_environment(request)),
        log_(request.observes || request.reads_tuning_table ? std::make_unique<TuningLog>()
                                                            : nullptr),
        device_(request.placement.local_rank(request.team.rank()),
                request.registers || request.rotation_bytes > 0 ? nccl_allocator : cuda_allocator),
        context_{request, device_, 0, variables_, log_.get()} {
    ncclGetVersion(&context_.version);
  }

  measure::Device& device() override { return device_; }

  // A communicator takes hundreds of megabytes, so all cases of one kind share it.
  std::unique_ptr<Implementation> implementation(const Case& which) override {
    const CommunicatorKind kind = kind_for(which);
    NcclCommunicator& communicator = communicators_.try_emplace(kind, context_, kind).first->second;
    const AlgorithmId id(which.algorithm);
    if (id.abilities().has_schedules) {
      return make_nccl_reference(communicator, exchange::choose_algorithm(which));
    }
    const auto group_calls = static_cast<int>(id.number("group", 1));
    return is_point_to_point(which.call.collective)
               ? make_nccl_point_to_point(communicator, group_calls)
               : make_nccl_collective(communicator, group_calls);
  }

  Implementation& default_among(measure::Team& team, const Placement& placement) override {
    Subset& subset = subsets_.try_emplace(&team, context_, team, placement).first->second;
    return *subset.implementation;
  }

  std::string logged_choice(const Case& which) override {
    if (!log_) return "";
    if (context_.version >= NCCL_VERSION(2, 20, 0)) return parse_logged_choice(log_->take());
    UsableChoices usable = communicators_.at(kind_for(which)).usable_choices();
    return only_usable_choice(usable[which.call.collective]);
  }

  std::string library() const override {
    const int version = context_.version;
    return fmt::format("NCCL {}.{}.{}", version / 10000, version / 100 % 100, version % 100);
  }

  ConfigurationFiles configuration_files() const override { return files_; }

 private:
  struct Subset {
    Subset(const NcclContext& all, measure::Team& team, const Placement& placement)
        : context{
              {team, placement, all.request.deadline_ns}, all.device, all.version, all.variables} {}

    NcclContext context;
    NcclCommunicator communicator{context, {}};
    std::unique_ptr<Implementation> implementation = make_nccl_collective(communicator);
  };

  ConfigurationFiles files_;
  std::unique_ptr<TuningLog> log_;
  ChoiceVariables variables_;
  CudaDevice device_;
  NcclContext context_;
  std::map<const measure::Team*, Subset> subsets_;
  std::map<CommunicatorKind, NcclCommunicator> communicators_;
};

}  // namespace
}  // namespace collscope::gpu

extern "C" {
collscope::backend::GpuChooser collscope_gpu_chooser = collscope::gpu::choose_cuda_device;
collscope::backend::GpuOpener collscope_gpu_opener =
    [](const collscope::backend::GpuRequest& request)
    -> std::unique_ptr<collscope::backend::GpuLibrary> {
  return std::make_unique<collscope::gpu::NcclLibrary>(request);
};
}
