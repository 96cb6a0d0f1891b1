// `nccl/*` and `ref/*@nccl`. This half is built everywhere, so that a login node without CUDA can
// plan for GPUs. The other half is the GPU library.
#include "backend/backend.hpp"

#include <fmt/format.h>

#include "model/algorithm_id.hpp"
#include "model/nccl_names.hpp"

namespace collscope::gpu {
namespace {

// Every combination is listed, so that an invalid one can be named and told why. Wildcards take the
// valid ones.
std::vector<Catalogue::Entry> nccl_entries() {
  const std::vector<Parameter>& parameters = abilities_of(nccl_default).parameters;
  std::vector<Catalogue::Entry> entries;
  for (const Collective collective : all_collectives) {
    if (!traits_of(collective).is_in_nccl && collective != Collective::alltoallv) continue;
    const auto add = [&](const std::string& name, const char* summary, bool only_by_name,
                         const Refusal& refusal) {
      entries.push_back(
          {collective, name, summary, parameters, {}, only_by_name, refusal.value_or("")});
    };
    add(nccl_default, "NCCL's own choice, in device memory", false, std::nullopt);
    for (const char* algorithm : nccl_algorithms) {
      const std::string name = fmt::format("nccl/{}", algorithm);
      add(name, "with NCCL's choice of protocol", true,
          refuse_nccl_choice(collective, {algorithm}));
      for (const char* protocol : nccl_protocols) {
        const Refusal invalid = refuse_nccl_choice(collective, {algorithm, protocol});
        add(name + "+" + protocol, "NCCL_ALGO and NCCL_PROTO", invalid.has_value(), invalid);
      }
    }
  }
  for (const Collective operation : point_to_point_operations)
    entries.push_back({operation, nccl_default, "NCCL's sends and receives", parameters});
  return entries;
}

class NcclBackend final : public backend::Backend {
 public:
  NcclBackend(backend::Bootstrap& /*bootstrap*/, backend::GpuLibrary* gpu) : gpu_(gpu) {
    if (gpu == nullptr) throw Unsupported("NCCL takes device memory");
  }

  std::unique_ptr<Implementation> implementation(const Case& which) override {
    return gpu_->implementation(which);
  }

  std::vector<Observation> observe(const measure::FingerprintContext& context,
                                   const std::vector<Case>& cases) override {
    std::vector<Observation> seen;
    seen.reserve(cases.size());
    for (const Case& which : cases) seen.push_back(backend::observe_nccl(context, which, *gpu_));
    return seen;
  }

 private:
  backend::GpuLibrary* gpu_;
};

const backend::BackendRegistration registration("nccl", nccl_entries,
                                                backend::open_backend<NcclBackend>);

}  // namespace
}  // namespace collscope::gpu
