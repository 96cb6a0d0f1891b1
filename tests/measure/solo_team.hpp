// A team of one rank, which has nobody to talk to.
#pragma once

#include <stdexcept>

#include "measure/team.hpp"

namespace collscope::measure {

class SoloTeam : public Team {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  void barrier() override {}
  void max(std::span<std::int64_t> /*values*/) override {}
  std::string broadcast(std::string text, int /*root*/) override { return text; }
  std::vector<std::string> gather(const std::string& text) override { return {text}; }
  void send(std::span<const std::int64_t> /*values*/, int /*to*/) override {
    throw std::logic_error("there is no peer");
  }
  void receive(std::span<std::int64_t> /*values*/, int /*from*/) override {
    throw std::logic_error("there is no peer");
  }
};

}  // namespace collscope::measure
