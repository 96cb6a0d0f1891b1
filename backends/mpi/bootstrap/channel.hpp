// A communicator, with the values that the library's variables take while it is in use.
#pragma once

#include <memory>

#include <collscope/implementation.hpp>

#include "mpi/vendors/vendor.hpp"

namespace collscope::mpi {

class Channel {
 public:
  Channel(const MpiVendor& vendor, CvarWrites forcing, Split split, MPI_Comm world)
      : vendor_(&vendor), forcing_(std::move(forcing)), split_(split), world_(world) {}

  /// Takes a communicator over, and writes no variables.
  explicit Channel(std::unique_ptr<const Communicator> communicator)
      : world_(communicator->get()), communicator_(std::move(communicator)) {}

  /// Collective the first time. Throws if the library refuses a write.
  const Communicator& communicator();
  int world_rank() const { return rank_in(world_); }
  void apply_writes();
  void undo_writes() noexcept;

 private:
  const MpiVendor* vendor_ = nullptr;
  CvarWrites forcing_;
  Split split_;
  MPI_Comm world_ = MPI_COMM_WORLD;
  std::unique_ptr<const Communicator> communicator_;
  Writes undo_;
};

/// An implementation whose calls go through a channel.
class OnChannel : public Implementation {
 public:
  explicit OnChannel(std::shared_ptr<Channel> channel) : channel_(std::move(channel)) {}
  void enter() final { channel_->apply_writes(); }
  void leave() noexcept final { channel_->undo_writes(); }

 protected:
  const Communicator& communicator() const { return channel_->communicator(); }

 private:
  std::shared_ptr<Channel> channel_;
};

}  // namespace collscope::mpi
