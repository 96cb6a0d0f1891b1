#include "formats/traces/names.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "formats/parsing/words.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::traces {
namespace {

std::string letters_of(std::string_view name) {
  std::string letters = support::to_lower(name);
  std::erase(letters, '_');
  return letters;
}

}  // namespace

bool looks_like_communication(std::string_view name) {
  constexpr std::array<std::string_view, 16> parts{
      "nccl",      "rccl",          "ccl:",     "gloo",      "c10d",    "paramcomms",
      "allreduce", "reducescatter", "alltoall", "allgather", "symmmem", "multimem",
      "shmem",     "crossdevice",   "deepep",   "sendrecv"};
  const std::string letters = letters_of(name);
  return !library_operation(name).empty() ||
         std::ranges::any_of(parts, [&](std::string_view it) { return contains(letters, it); });
}

std::optional<Collective> traced_collective(std::string_view name) {
  using enum Collective;
  const std::string letters = letters_of(name);
  // Each comes before the names that it contains, and PyTorch has an `all_reduce_barrier`.
  constexpr std::array<std::pair<std::string_view, Collective>, 10> known{
      {{"barrier", barrier},
       {"reducescatter", reduce_scatter},
       {"allgather", allgather},
       {"allreduce", allreduce},
       {"alltoall", alltoall},
       {"broadcast", bcast},
       {"bcast", bcast},
       {"gather", gather},
       {"scatter", scatter},
       {"reduce", reduce}}};
  for (const auto& [part, collective] : known) {
    if (contains(letters, part)) return collective;
  }
  return std::nullopt;
}

std::string_view traced_message(std::string_view name) {
  const std::string letters = letters_of(name);
  const bool sends = contains(letters, "send");
  const bool receives = contains(letters, "recv");
  return sends == receives ? "" : sends ? "send" : "receive";
}

std::string_view library_operation(std::string_view name) {
  const std::size_t colon = name.substr(0, 8).find(':');
  if (colon == std::string::npos || name.substr(colon).starts_with("::")) return {};
  const std::string_view library = name.substr(0, colon);
  const bool is_library = library.ends_with("ccl") || library.ends_with("cclx") ||
                          is_one_of(library, {"gloo", "mpi", "ucc"});
  return is_library ? name.substr(colon + 1) : "";
}

std::optional<Datatype> traced_datatype(std::string_view name) {
  using enum Datatype;
  static const std::map<Datatype, Words> known{
      {int8, {"char", "signed char", "int8"}},
      {uint8, {"bool", "byte", "unsigned char", "uint8"}},
      {int16, {"short", "short int", "int16"}},
      {uint16, {"unsigned short", "short unsigned int", "uint16"}},
      {int32, {"int", "int32"}},
      {uint32, {"unsigned int", "uint32"}},
      {int64, {"long", "long int", "long long", "int64"}},
      {uint64, {"unsigned long", "long unsigned int", "uint64"}},
      {float16, {"half", "float16"}},
      {bfloat16, {"bfloat16"}},
      {float32, {"float", "float32"}},
      {float64, {"double", "float64", "complexfloat", "complex<float>"}}};
  const std::string bare = support::to_lower(name.substr(name.find_last_of(":.") + 1));
  // PyTorch packs two 4-bit floats into each element of a byte.
  if (bare.starts_with("float8_") || bare.starts_with("float4_")) return uint8;
  for (const auto& [datatype, names] : known) {
    if (std::ranges::count(names, bare) > 0) return datatype;
  }
  return std::nullopt;
}

std::vector<int> traced_members(std::string_view text) {
  text = support::trim(text);
  if (text.size() < 3 || contains(text, "...")) return {};
  std::vector<int> members;
  for (const std::string& word : support::split(text.substr(1, text.size() - 2), ',')) {
    const Count rank = support::parse_integer(word);
    support::require_within(rank, 0, support::max_ranks - 1);
    members.push_back(static_cast<int>(rank));
  }
  return members;
}

Count bounded_product(Count a, Count b) {
  constexpr Count most = Count{1} << 44U;
  if (a < 0 || b < 0 || (b > 0 && a > most / b))
    throw InputError("a call's size is negative, or beyond any machine's memory");
  return a * b;
}

}  // namespace collscope::traces
