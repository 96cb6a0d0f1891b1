// Two ranks on threads, of which the second may not know the password that the first gave out.
#include <gloo/transport/tcp/device.h>

#include <barrier>
#include <thread>

#include <fmt/format.h>

#include "gloo/mesh.hpp"

int main(int argc, char** /*argv*/) {
  const bool is_impostor = argc > 1;
  std::array<std::string, 2> offers;
  std::barrier meeting(2);
  const auto run = [&](int rank) {
    const auto exchange = [&](std::vector<std::string> texts) {
      offers.at(1 - rank) = texts[1 - rank];
      meeting.arrive_and_wait();
      texts[1 - rank] = offers.at(rank);
      if (is_impostor && rank == 1) texts[0][0] = '?';
      return texts;
    };
    try {
      gloo::transport::tcp::attr place{};
      place.hostname = "127.0.0.1";
      const collscope::gloo_runtime::Mesh mesh(
          {gloo::transport::tcp::CreateDevice(place), std::chrono::minutes(1)}, {0, 1}, rank,
          exchange);
      fmt::print("rank {}: connected\n", rank);
      meeting.arrive_and_wait();
    } catch (const std::exception& error) {
      fmt::print("rank {}: {}\n", rank, error.what());
      meeting.arrive_and_drop();
    }
  };
  const std::jthread second(run, 1);
  run(0);
}
