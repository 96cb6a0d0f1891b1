#include "backend/backend.hpp"

#include <algorithm>

#include "host/environment.hpp"
#include "model/algorithm_id.hpp"

namespace collscope::backend {
namespace {

struct Registered {
  BackendRegistration::Entries entries;
  BackendRegistration::Open open;
};

// Made on first use, because registrations run during static initialisation.
std::map<std::string_view, Registered>& registered_backends() {
  static std::map<std::string_view, Registered> backends;
  return backends;
}

class Unavailable final : public Implementation {
 public:
  explicit Unavailable(std::string reason) : reason_(std::move(reason)) {}
  Refusal refuses(const Call& /*call*/) const override { return reason_; }
  std::unique_ptr<Prepared> prepare(const Call& /*call*/) override { throw Unsupported(reason_); }

 private:
  std::string reason_;
};

}  // namespace

BackendRegistration::BackendRegistration(std::string_view name, Entries entries, Open open) {
  registered_backends()[name] = {entries, open};
}

// Wildcards go by the catalogue's order, so that must not depend on the order of linking.
void add_backend_entries(Catalogue& catalogue) {
  std::map<std::string_view, Registered> left = registered_backends();
  for (const Abilities& family : all_families()) {
    const auto backend = left.extract(family.backend);
    if (backend.empty() || backend.mapped().entries == nullptr) continue;
    std::ranges::copy(backend.mapped().entries(), std::back_inserter(catalogue.entries));
  }
}

Catalogue Runtime::catalogue() const {
  Catalogue all = identify();
  add_backend_entries(all);
  return all;
}

std::unique_ptr<Implementation> or_refusing(
    const std::function<std::unique_ptr<Implementation>()>& make) {
  try {
    return make();
  } catch (const Unsupported& reason) {
    return std::make_unique<Unavailable>(reason.what());
  }
}

Backend& Backends::serving(const Case& which) {
  const auto found = registered_backends().find(backend_of(which));
  if (found == registered_backends().end()) throw Unsupported("this runner has no back end for it");
  std::unique_ptr<Backend>& backend = open_[found->first];
  if (!backend) backend = found->second.open(bootstrap_, gpu_);
  return *backend;
}

Implementation& Backends::implementation(const Case& which) {
  const Call& call = which.call;
  std::unique_ptr<Implementation>& known =
      made_[{call.collective, which.algorithm, which.settings, call.split, call.memory, call.mode}];
  if (known) return *known;
  known = or_refusing([&] { return serving(which).implementation(which); });
  if (host::environment_variable(voting_variable) && call.memory == Memory::host &&
      abilities_of(which.algorithm).can_be_preloaded) {
    known = bootstrap_.as_preloaded(std::move(known), which);
  }
  return *known;
}

}  // namespace collscope::backend
