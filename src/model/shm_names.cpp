#include "model/shm_names.hpp"

#include "model/algorithm_id.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

constexpr std::array shm_form_names{"auto", "flat", "tree", "partitioned", "single_copy", "lanes"};
constexpr std::array shm_form_summaries{
    "the shared-memory form that suits the size and the ranks",
    "every rank reads what the others have staged in shared memory",
    "a pipelined tree through shared memory",
    "through shared memory, with each rank reducing a part",
    "straight between the ranks' own buffers, by cross-memory attach",
    "every rank of a node carries a part between the nodes"};

}  // namespace

bool has_form(Collective collective, ShmForm form) {
  using enum Collective;
  const bool reduces_whole = collective == allreduce || collective == reduce;
  if (form == ShmForm::tree) return reduces_whole || collective == bcast || collective == barrier;
  if (form == ShmForm::partitioned) return reduces_whole || is_scan(collective);
  if (form == ShmForm::lanes) {
    return reduces_whole || collective == bcast || collective == allgather ||
           collective == alltoall || base_of(collective) == reduce_scatter;
  }
  return form != ShmForm::single_copy ||
         !(collective == barrier || is_scan(collective) || has_private_counts(collective));
}

ShmChoice shm_choice_of(std::string_view name) {
  const AlgorithmId id(name);
  const std::vector<std::string> parts = support::split(id.name, '+');
  ShmChoice choice{static_cast<ShmForm>(
      support::parse_choice(parts[0], {shm_form_names.begin(), shm_form_names.end()}))};
  if (parts.size() > 1) choice.between = "ref/" + parts[1];
  for (const auto& [key, value] : id.parameters()) {
    if (key == "piece") {
      choice.piece_bytes = support::parse_size_bytes(value);
    } else if (key == "fan") {
      choice.fan = static_cast<int>(support::parse_integer(value));
    } else {
      choice.between.append(":").append(key).append("=").append(value);
    }
  }
  return choice;
}

std::optional<std::string> refuse_split_form(Collective collective, const ShmChoice& choice) {
  if (has_block_counts(collective)) return "shm/* has uneven collectives only as blocking calls";
  if (choice.form != ShmForm::automatic && choice.form != ShmForm::flat)
    return "of shm/*, only shm/auto and shm/flat have nonblocking and persistent forms";
  return std::nullopt;
}

std::vector<Catalogue::Entry> shm_entries() {
  const Parameter piece{"piece", Parameter::Kind::size,
                        "0",     "the most bytes that a rank stages at a time; 0 chooses",
                        0,       128 << 10};
  const Parameter fan{"fan", Parameter::Kind::integer, "4", "children for each rank", 1, 1024};
  std::vector<Catalogue::Entry> entries;
  for (const Collective collective : all_collectives) {
    for (std::size_t i = 0; i < shm_form_names.size(); ++i) {
      const auto form = static_cast<ShmForm>(i);
      if (!has_form(collective, form)) continue;
      Catalogue::Entry& entry = entries.emplace_back(Catalogue::Entry{
          collective, std::string("shm/") + shm_form_names.at(i), shm_form_summaries.at(i)});
      if (form == ShmForm::tree) entry.parameters.push_back(fan);
      const bool stages =
          form != ShmForm::automatic && form != ShmForm::single_copy && form != ShmForm::lanes;
      if (stages && collective != Collective::barrier) entry.parameters.push_back(piece);
    }
  }
  return entries;
}

}  // namespace collscope
