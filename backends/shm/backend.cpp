// `shm/*` as a back end of the runner.
#include "backend/backend.hpp"

#include "schedule/registry.hpp"
#include "shm/node_call.hpp"
#include "shm/node_group.hpp"

namespace collscope::shm {
namespace {

class SharedMemory final : public Implementation {
 public:
  SharedMemory(backend::Bootstrap& bootstrap, ShmChoice choice)
      : bootstrap_(bootstrap), choice_(std::move(choice)) {}

  Refusal refuses(const Call& call) const override { return refuse_on_node(call, choice_); }

  std::unique_ptr<Prepared> prepare(const Call& call) override {
    executor::Peers& peers = bootstrap_.peers(call.split);
    return peers.attribute<NodeGroup>().prepare(
        call, call.problem(), choice_, peers,
        placement_of_group(bootstrap_.placement(), call, bootstrap_.team().rank()));
  }

  bool runs_as_named() const override { return true; }

 private:
  backend::Bootstrap& bootstrap_;
  ShmChoice choice_;
};

class ShmBackend final : public backend::Backend {
 public:
  ShmBackend(backend::Bootstrap& bootstrap, backend::GpuLibrary* /*gpu*/) : bootstrap_(bootstrap) {}

  std::unique_ptr<Implementation> implementation(const Case& which) override {
    if (!which.file.empty()) load_algorithms(which.file);
    return std::make_unique<SharedMemory>(bootstrap_, shm_choice_of(which.algorithm));
  }

 private:
  backend::Bootstrap& bootstrap_;
};

const backend::BackendRegistration registration("shm", shm_entries,
                                                backend::open_backend<ShmBackend>);

}  // namespace
}  // namespace collscope::shm
