// How a call is made, and what else goes on meanwhile.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include <collscope/collective.hpp>

namespace collscope {

enum class Mode : std::uint8_t { blocking, nonblocking, persistent };

std::string_view name_of(Mode mode);
/// Throws InputError.
Mode parse_mode(std::string_view text);

/// The name of a collective's function in MPI, without `MPI_`: `Bcast`, `Ibcast` or `Bcast_init`.
std::string mpi_function_name(Collective collective, Mode mode);

/// Traffic among further ranks.
struct Background {
  /// With `quiet` the ranks are there and send nothing, which is what the others are compared with.
  enum class Pattern : std::uint8_t { none, quiet, alltoall, incast, bursts };

  Pattern pattern = Pattern::none;
  /// Either so many on each node, or whole further nodes. With neither: one on each node, or two on
  /// a single one.
  int ranks_per_node = 0;
  int nodes = 0;
  /// Of each message.
  Count bytes = 0;

  bool is_busy() const { return pattern > Pattern::quiet; }
  Background quiet() const { return {Pattern::quiet, ranks_per_node, nodes}; }
  auto operator<=>(const Background&) const = default;
};

/// `incast`, `alltoall:nodes=8:size=64KiB`. Throws InputError.
Background parse_background(std::string_view text);
std::string to_string(const Background& background);

}  // namespace collscope
