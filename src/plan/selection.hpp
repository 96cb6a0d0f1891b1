// From the patterns that users write to the algorithms that they mean.
//
//   ref/ring                      one algorithm
//   mpi/*  -mpi/two_proc          all that match; a leading - excludes
//   ref/ring:segment=4K,64K       one for each value; a range such as 4K:1M:x4 too
//   ref/bine_*@nccl               on another executor
//   FILE.xml  DIR/*.xml@nccl      MSCCL programs, shown as msccl/FILE
//   FILE.so                       the algorithms that a library registers
//   FILE.so:symbol=F              a function with the MPI signature, shown as plugin/F
#pragma once

#include <string>
#include <vector>

#include "config/patterns.hpp"
#include "model/catalogue.hpp"

namespace collscope::plan {

struct Selected {
  Collective collective;
  /// As in Case.
  std::string name;
  std::string file;

  /// A pattern without wildcards asked for it.
  bool is_named = false;

  auto operator<=>(const Selected&) const = default;
};

/// In the order of the patterns, without repeats. A relative file is looked for in `directory` and
/// then in the current one. Throws InputError for a pattern that matches nothing, if each
/// `must_match`.
std::vector<Selected> select_algorithms(const std::vector<std::string>& patterns,
                                        const std::vector<Collective>& collectives,
                                        const Catalogue& catalogue, const fs::path& directory = {},
                                        bool must_match = true);

}  // namespace collscope::plan
