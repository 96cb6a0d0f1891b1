// From a case's name and settings to the code that serves it.
#pragma once

#include "mpi/executors/shared_memory.hpp"
#include "mpi/extras.hpp"
#include "mpi/vendors/library.hpp"

namespace collscope {

class Implementations {
 public:
  /// `changed_default` says why the library's own choice cannot be had in this launch, if so.
  Implementations(const MpiLibrary& library, const Placement& placement,
                  std::string changed_default, MPI_Comm world = MPI_COMM_WORLD,
                  Helpers* helpers = nullptr)
      : dialect_(*library.dialect),
        catalogue_(library.catalogue),
        placement_(placement),
        changed_default_(std::move(changed_default)),
        world_(world),
        helpers_(helpers) {}

  /// Why the ranks that are set aside cannot help; usually empty.
  std::string lack_of_helpers;

  /// Before any case in device memory.
  void use_device(Device& device) { device_ = &device; }

  Implementation& serving(const Case& which) { return *find(which, false); }
  FingerprintTarget specimen(const Case& which);
  std::vector<FingerprintTarget> references(const Case& which);

 private:
  Implementation* find(const Case& which, bool strict);
  std::unique_ptr<Implementation> make(const Case& which);
  std::unique_ptr<Implementation> make_own(const Case& which);
  std::unique_ptr<Implementation> make_offloaded(const Case& which);
  std::unique_ptr<Implementation> make_forced(const Case& which, bool strict);
  CvarWrites steering_for(const Settings& settings) const;
  std::shared_ptr<Channel> channel(const CvarWrites& steering, Split split);

  const MpiVendor& dialect_;
  const Catalogue& catalogue_;
  const Placement& placement_;
  std::string changed_default_;
  MPI_Comm world_;
  Helpers* helpers_;
  Device* device_ = nullptr;
  std::unique_ptr<Offloads> offloads_;
  std::map<std::pair<CvarWrites, Split>, std::shared_ptr<Channel>> channels_;
  std::map<Split, std::shared_ptr<Neighbourhood>> neighbourhoods_;
  std::map<std::tuple<Collective, std::string, Settings, Split, Memory, bool>,
           std::unique_ptr<Implementation>>
      made_;
};

}  // namespace collscope
