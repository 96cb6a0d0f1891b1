#include "model/nccl_names.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace collscope {

NcclChoice nccl_choice_of(std::string_view name) {
  name = name.substr(0, name.find(':'));
  if (name == nccl_default || !name.starts_with(nccl_prefix)) return {};
  const std::vector<std::string> parts = split(name.substr(nccl_prefix.size()), '+');
  return {parts[0], parts.size() > 1 ? parts[1] : ""};
}

bool runs_on_nccl(std::string_view name) {
  return name.starts_with(nccl_prefix) || name.substr(0, name.find(':')).ends_with(nccl_executor);
}

Refusal refuse_nccl_choice(Collective collective, const NcclChoice& choice) {
  using enum Collective;
  const auto& [algorithm, protocol] = choice;
  if (algorithm.empty()) return std::nullopt;
  if (collective == alltoall || collective == gather || collective == scatter) {
    return fmt::format("NCCL's {} is sends and receives, with no algorithm to choose",
                       name_of(collective));
  }
  const bool has_it = collective == allreduce ? algorithm != "pat"
                      : has_root(collective)
                          ? algorithm == "ring"
                          : glob_matches("@(ring|pat|nvls|collnet_direct)", algorithm, true);
  if (!has_it) {
    return fmt::format("NCCL has no {} algorithm for {}", algorithm, name_of(collective));
  }
  if (protocol.starts_with("ll") && algorithm != "ring" && algorithm != "tree") {
    return fmt::format("only ring and tree take the {} protocol", protocol);
  }
  return std::nullopt;
}

std::vector<Parameter> nccl_parameters() {
  return {{"graph", Parameter::Kind::integer, "0", "1 replays the calls from a CUDA graph", 0, 1},
          {"registered", Parameter::Kind::integer, "0", "1 registers the buffers with NCCL", 0, 1}};
}

std::vector<Catalogue::Entry> nccl_entries() {
  std::vector<Catalogue::Entry> entries;
  for (const Collective collective : all_collectives) {
    if (!traits_of(collective).is_in_nccl) continue;
    entries.push_back(
        {collective, nccl_default, "NCCL's own choice, in device memory", nccl_parameters()});
    for (const char* algorithm : nccl_algorithms) {
      const std::string name = fmt::format("{}{}", nccl_prefix, algorithm);
      entries.push_back(
          {collective, name, "with NCCL's choice of protocol", nccl_parameters(), {}, true});
      for (const char* protocol : nccl_protocols) {
        entries.push_back({collective,
                           fmt::format("{}+{}", name, protocol),
                           "NCCL_ALGO and NCCL_PROTO",
                           nccl_parameters(),
                           {},
                           refuse_nccl_choice(collective, {algorithm, protocol}).has_value()});
      }
    }
  }
  return entries;
}

}  // namespace collscope
