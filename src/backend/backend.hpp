// A back end turns the cases of some families of algorithms into implementations.
// model/algorithm_id.cpp says which back end serves each family.
#pragma once

#include "backend/bootstrap.hpp"
#include "backend/gpu_library.hpp"
#include "measure/observation.hpp"

namespace collscope::backend {

class Backend {
 public:
  virtual ~Backend() = default;

  /// Does not communicate. The result must not outlive the back end. Throws Unsupported for a case
  /// that is to be skipped, and InputError.
  virtual std::unique_ptr<Implementation> implementation(const Case& which) = 0;

  /// What really runs for each of some cases, which have one call and one set of settings.
  /// Collective.
  virtual std::vector<Observation> observe(const measure::FingerprintContext& /*context*/,
                                           const std::vector<Case>& cases) {
    return std::vector<Observation>(cases.size());
  }
};

/// A static object of this type adds a back end to the runners that it is linked into.
struct BackendRegistration {
  using Entries = std::vector<Catalogue::Entry> (*)();
  /// The GPU is null unless the launch has cases in device memory.
  using Open = std::unique_ptr<Backend> (*)(Bootstrap&, GpuLibrary*);

  /// `entries` is null for a back end whose algorithms come from elsewhere.
  BackendRegistration(std::string_view name, Entries entries, Open open);
};

template <class Kind>
std::unique_ptr<Backend> open_backend(Bootstrap& bootstrap, GpuLibrary* gpu) {
  return std::make_unique<Kind>(bootstrap, gpu);
}

/// Appends the algorithms of every registered back end.
void add_backend_entries(Catalogue& catalogue);

/// The result of `make` or, if that throws Unsupported, one that refuses every call for the reason.
std::unique_ptr<Implementation> or_refusing(
    const std::function<std::unique_ptr<Implementation>()>& make);

/// The registered back ends on one team. Each is opened when a case first needs it.
class Backends {
 public:
  explicit Backends(Bootstrap& bootstrap, GpuLibrary* gpu = nullptr)
      : bootstrap_(bootstrap), gpu_(gpu) {}

  /// Throws Unsupported if the runner has none for the case.
  Backend& serving(const Case& which);

  /// Cases that differ only in their data share one. It lasts as long as this object.
  Implementation& implementation(const Case& which);

 private:
  Bootstrap& bootstrap_;
  GpuLibrary* gpu_;
  std::map<std::string_view, std::unique_ptr<Backend>> open_;
  std::map<std::tuple<Collective, std::string, Settings, Split, Memory, Mode>,
           std::unique_ptr<Implementation>>
      made_;
};

}  // namespace collscope::backend
