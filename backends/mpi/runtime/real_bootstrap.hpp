// What a team of real MPI ranks can do beyond a simulated one.
#pragma once

#include "mpi/bootstrap/mpi_bootstrap.hpp"
#include "mpi/onesided/helpers.hpp"

namespace collscope::mpi {

class RealBootstrap final : public MpiBootstrap {
 public:
  using MpiBootstrap::MpiBootstrap;

  std::map<std::string, std::string> variables() const override;
  ReadBack read_back(const std::string& name, const std::string& value) const override;
  Refusal refuse_device_memory() const override;
  void divide(HelperRanks::Role role, const std::vector<int>& computing,
              const std::function<void(backend::Bootstrap&)>& work) override;
  void disturb(const Background& background) override;

  /// Null without helper ranks. Throws Unsupported if those cannot help.
  Helpers* helpers() const;

 private:
  Helpers* helpers_ = nullptr;
  Refusal lack_of_helpers_;
};

}  // namespace collscope::mpi
