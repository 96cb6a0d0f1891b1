// The names of the shared-memory algorithms: `shm/FORM`, and `shm/FORM+NAME` for one that runs
// `ref/NAME` between the nodes.
#pragma once

#include "model/catalogue.hpp"

namespace collscope {

enum class ShmForm { automatic, flat, tree, partitioned, single_copy, lanes };

struct ShmChoice {
  ShmForm form = ShmForm::automatic;
  /// The most bytes that a rank stages at a time; 0 leaves it to the form.
  Count piece_bytes = 0;
  /// A tree's children for each rank.
  int fan = 4;
  /// `ref/NAME` with its parameters; empty where none is named.
  std::string between{};
};

/// Of a name that the catalogue has. Throws InputError.
ShmChoice shm_choice_of(std::string_view name);

bool has_form(Collective collective, ShmForm form);
std::vector<Catalogue::Entry> shm_entries();

/// The collective whose reference algorithms run between the nodes.
constexpr Collective collective_between(Collective collective) {
  return is_scan(collective) ? Collective::exscan : collective;
}

/// Why a form has no nonblocking and persistent modes for a collective.
std::optional<std::string> refuse_split_form(Collective collective, const ShmChoice& choice);

}  // namespace collscope
