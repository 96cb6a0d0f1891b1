// Which tables count as launches of the same cases: only those that nothing tells apart.
#pragma once

#include "formats/importers/import_result.hpp"

namespace collscope::importers {

enum class Pooling : std::uint8_t {
  careful,
  /// The user says that tables of the same calls, library and settings are repetitions.
  asked_for,
};

/// Leaves out each copy or excerpt of a launch, which would pass for a second one and narrow the
/// interval.
void drop_copies(ImportResult& imported);

/// Gives launches that differ in anything else than their times a setting that says in what.
void separate_setups(ImportResult& imported, Pooling pooling);

}  // namespace collscope::importers
