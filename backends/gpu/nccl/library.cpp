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

// The word after `label`: a name from 2.22 on, and a number before.
template <class Names>
std::string logged_name(const std::string& line, std::string_view label, const Names& names) {
  const auto at = line.find(label);
  std::string word =
      at == std::string::npos
          ? ""
          : support::to_lower(support::split(line.substr(at + label.size()), ' ').front());
  const bool is_number = word.size() == 1 && static_cast<std::size_t>(word[0] - '0') < names.size();
  return is_number ? names.at(word[0] - '0') : word;
}

// Within a node, NCCL can register only memory of its own.
constexpr Allocator nccl_allocator{[](std::size_t bytes) {
                                     void* memory = nullptr;
                                     return ncclMemAlloc(&memory, bytes) == ncclSuccess ? memory
                                                                                        : nullptr;
                                   },
                                   [](void* memory) { ncclMemFree(memory); }};

class NcclLibrary final : public backend::GpuLibrary {
 public:
  explicit NcclLibrary(const backend::GpuRequest& request)
      : device_(request.placement.local_rank(request.team.rank()),
                request.registers ? nccl_allocator : cuda_allocator),
        context_{request, device_, 0} {
    if (request.observes) {
      setenv("NCCL_DEBUG", "INFO", 1);
      setenv("NCCL_DEBUG_SUBSYS", "TUNING", 1);
      setenv("NCCL_DEBUG_FILE", log_.path().c_str(), 1);
    }
    if (request.shares) {
      setenv("NCCL_HOSTID", fmt::format("rank-{}", request.team.rank()).c_str(), 1);
      setenv("NCCL_SOCKET_IFNAME", "lo", 0);
      setenv("NCCL_IB_DISABLE", "1", 0);
    }
    files_ = apply_configuration_files();
    // Or a graph would register its buffers unasked, and keep that after they are freed.
    setenv("NCCL_GRAPH_REGISTER", "0", 0);
    ncclGetVersion(&context_.version);
  }

  measure::Device& device() override { return device_; }

  // A communicator takes hundreds of megabytes, so all that force the same share one.
  std::unique_ptr<Implementation> implementation(const Case& which) override {
    const NcclChoice choice = nccl_choice_of(which.algorithm);
    const Split split = which.call.split;
    NcclCommunicator& communicator =
        communicators_.try_emplace({choice, split}, context_, choice, split).first->second;
    const AlgorithmId id(which.algorithm);
    const StreamOptions options{id.number("graph", 0) == 1, id.number("registered", 0) == 1};
    if (!id.abilities().has_schedules) return make_nccl_collective(communicator, choice, options);
    return make_nccl_reference(communicator, exchange::choose_algorithm(which), options);
  }

  Implementation& default_among(measure::Team& team, const Placement& placement) override {
    Subset& subset = subsets_.try_emplace(&team, context_, team, placement).first->second;
    return *subset.implementation;
  }

  std::string logged_choice() override {
    const std::string text = support::read_file(log_.path(), logged_bytes_).value_or("");
    logged_bytes_ += std::ssize(text);
    std::string choice;
    for (const std::string& line : support::split(text, '\n')) {
      if (line.find("Bytes -> Algo ") == std::string::npos) continue;
      choice = fmt::format("nccl/{}+{}", logged_name(line, "-> Algo ", nccl_algorithms),
                           logged_name(line, " proto ", nccl_protocols));
    }
    return choice;
  }

  std::string library() const override {
    const int version = context_.version;
    return fmt::format("NCCL {}.{}.{}", version / 10000, version / 100 % 100, version % 100);
  }

  ConfigurationFiles configuration_files() const override { return files_; }

 private:
  struct Subset {
    Subset(const NcclContext& all, measure::Team& team, const Placement& placement)
        : context{{team, placement, all.request.deadline_ns}, all.device, all.version} {}

    NcclContext context;
    NcclCommunicator communicator{context, {}, {}};
    std::unique_ptr<Implementation> implementation = make_nccl_collective(communicator, {}, {});
  };

  CudaDevice device_;
  NcclContext context_;
  ConfigurationFiles files_;
  support::MemoryFile log_;
  std::int64_t logged_bytes_ = 0;
  std::map<const measure::Team*, Subset> subsets_;
  std::map<std::pair<NcclChoice, Split>, NcclCommunicator> communicators_;
};

}  // namespace
}  // namespace collscope::gpu

extern "C" {
collscope::backend::GpuOpener collscope_gpu_opener =
    [](const collscope::backend::GpuRequest& request)
    -> std::unique_ptr<collscope::backend::GpuLibrary> {
  return std::make_unique<collscope::gpu::NcclLibrary>(request);
};
}
