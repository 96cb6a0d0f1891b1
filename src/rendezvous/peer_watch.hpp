// Notices that a process of the job has gone, whatever the main thread is waiting for. Rank 0 sees
// every loss, and tells the others whose it was.
#pragma once

#include <functional>
#include <thread>

#include "rendezvous/rendezvous.hpp"

namespace collscope::rendezvous {

class PeerWatch {
 public:
  using LossHandler = std::function<void(const std::string& message)>;

  /// The star must carry nothing else from now on. `on_loss` is called at most once, on a thread
  /// that sleeps until then.
  PeerWatch(Star star, LossHandler on_loss);
  PeerWatch(const PeerWatch&) = delete;
  PeerWatch& operator=(const PeerWatch&) = delete;
  ~PeerWatch() { stop(); }

  /// Collective. Returns once all have called it, or one has gone. Then any process may end.
  void leave();

 private:
  void watch() const;
  void tell_others(const std::string& message) const;
  void stop();

  Star star_;
  LossHandler on_loss_;
  Socket stop_event_;
  std::thread thread_;
};

}  // namespace collscope::rendezvous
