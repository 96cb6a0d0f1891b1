// The reference algorithms of this process: the built-in ones, and those of loaded libraries.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <collscope/algorithm.hpp>
#include <collscope/implementation.hpp>

namespace collscope {

/// Of an algorithm that is a program for one rank count, and was verified as it was loaded.
struct ProgramFacts {
  int ranks = 0;
  /// Counts must be multiples of it.
  Count chunks = 0;
  int root = 0;
  std::optional<std::string> flaw{};
};

struct RegisteredAlgorithm {
  Algorithm algorithm;
  /// The file it came from; empty if built in.
  std::string file;
  std::optional<ProgramFacts> program{};

  std::string full_name() const { return (program ? "msccl/" : "ref/") + algorithm.name; }
};

/// Throws InputError if its name is taken.
const RegisteredAlgorithm& register_program(RegisteredAlgorithm entry);

/// Sorted by collective and name. The pointers stay valid.
std::vector<const RegisteredAlgorithm*> registered_algorithms();

/// Registers the algorithms of a shared library, once. Throws InputError if it has none, or one
/// under a name that is taken.
void load_algorithms(const std::string& file);

/// An algorithm with a value for each of its parameters.
struct ChosenAlgorithm {
  const Algorithm& algorithm;
  Arguments arguments;

  Refusal refuses(const Call& call) const;
  /// Builds the schedule of one rank of the launch, within that rank's group.
  Schedule build(const Call& call, const Placement& world, int world_rank) const;
};

/// The built-in reference algorithm whose schedule an algorithm follows: itself, or for one of a
/// library's that of the same name.
std::optional<std::string> reference_twin(Collective collective, const std::string& name);

/// Looks up a name such as `ref/ring:segment=64KiB`, with or without an executor. Throws
/// InputError.
ChosenAlgorithm choose_algorithm(Collective collective, std::string_view name);

}  // namespace collscope
