#include <algorithm>
#include <map>
#include <string>

#include <collscope/collective.hpp>
#include <collscope/error.hpp>
#include <fmt/format.h>

#include "model/element.hpp"
#include "support/text.hpp"

namespace collscope {
namespace {

static_assert(std::ranges::all_of(collective_traits,
                                  [](const CollectiveTraits& row) {
                                    return &traits_of(row.collective) == &row;
                                  }),
              "the rows must be in the order of the enumerators");

// Reduces `MPI_Reduce_scatter`, `ncclReduceScatter` and `reduce-scatter` to one spelling.
std::string bare(std::string_view text) {
  std::string name = support::to_lower(support::trim(text));
  if (name.starts_with("mpi_") || name.starts_with("nccl")) name.erase(0, 4);
  if (name.ends_with("_t")) name.resize(name.size() - 2);
  std::erase_if(name, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return name;
}

template <class Enum, std::size_t N>
Enum parse_name(std::string_view text, std::string_view kind, const std::array<Enum, N>& all,
                const std::map<std::string, Enum>& aliases) {
  const std::string wanted = bare(text);
  if (const auto alias = aliases.find(wanted); alias != aliases.end()) return alias->second;
  std::vector<std::string> names;
  for (const Enum value : all) {
    if (bare(name_of(value)) == wanted) return value;
    names.emplace_back(name_of(value));
  }
  throw InputError(fmt::format("unknown {} \"{}\"; {}", kind, text, support::suggest(text, names)));
}

}  // namespace

std::string_view name_of(Collective collective) {
  return traits_of(collective).name;
}

std::string_view name_of(Datatype datatype) {
  constexpr std::array names{"int8",        "int16",          "int32",       "int64",
                             "uint8",       "uint16",         "uint32",      "uint64",
                             "float32",     "float64",        "float16",     "bfloat16",
                             "float8_e4m3", "float8_e5m2",    "signed_char", "unsigned_char",
                             "short",       "unsigned_short", "int",         "unsigned_int",
                             "long",        "unsigned_long",  "long_long",   "unsigned_long_long"};
  static_assert(names.size() == all_datatypes.size());
  return names.at(static_cast<std::size_t>(datatype));
}

std::string_view name_of(Op op) {
  constexpr std::array names{"sum", "prod", "min", "max", "band", "bor", "bxor", "avg"};
  return names.at(static_cast<std::size_t>(op));
}

std::string_view name_of(Memory memory) {
  return memory == Memory::host ? "host" : "device";
}

Collective parse_collective(std::string_view text) {
  std::array<Collective, collective_traits.size()> known{};
  std::ranges::transform(collective_traits, known.begin(), &CollectiveTraits::collective);
  return parse_name(text, "collective", known, {{"broadcast", Collective::bcast}});
}

Datatype parse_datatype(std::string_view text) {
  return parse_name(text, "datatype", all_datatypes,
                    {{"float", Datatype::float32},
                     {"fp32", Datatype::float32},
                     {"double", Datatype::float64},
                     {"fp64", Datatype::float64},
                     {"half", Datatype::float16},
                     {"fp16", Datatype::float16},
                     {"bf16", Datatype::bfloat16},
                     {"f8e4m3", Datatype::float8_e4m3},
                     {"fp8e4m3", Datatype::float8_e4m3},
                     {"float8e4m3fn", Datatype::float8_e4m3},
                     {"f8e5m2", Datatype::float8_e5m2},
                     {"fp8e5m2", Datatype::float8_e5m2},
                     {"unsigned", Datatype::c_unsigned_int},
                     {"longlongint", Datatype::c_long_long},
                     {"char", Datatype::int8},
                     {"byte", Datatype::uint8}});
}

Datatype parse_fixed_width(std::string_view text) {
  return fixed_width(parse_datatype(text));
}

Op parse_op(std::string_view text) {
  return parse_name(text, "op", all_ops,
                    {{"product", Op::prod}, {"average", Op::avg}, {"mean", Op::avg}});
}

Memory parse_memory(std::string_view text) {
  return parse_name(text, "memory", std::array{Memory::host, Memory::device},
                    {{"cpu", Memory::host}, {"gpu", Memory::device}, {"cuda", Memory::device}});
}

int size_bytes(Datatype datatype) {
  return with_element_type(datatype, []<class T>(T) { return static_cast<int>(sizeof(T)); });
}

Datatype fixed_width(Datatype datatype) {
  using enum Datatype;
  static_assert(sizeof(short) == 2 && sizeof(int) == 4 && sizeof(long long) == 8);
  switch (datatype) {
    case c_signed_char:
      return int8;
    case c_unsigned_char:
      return uint8;
    case c_short:
      return int16;
    case c_unsigned_short:
      return uint16;
    case c_int:
      return int32;
    case c_unsigned_int:
      return uint32;
    case c_long:
      return sizeof(long) == 8 ? int64 : int32;
    case c_unsigned_long:
      return sizeof(long) == 8 ? uint64 : uint32;
    case c_long_long:
      return int64;
    case c_unsigned_long_long:
      return uint64;
    default:
      return datatype;
  }
}

bool is_integer(Datatype datatype) {
  return fixed_width(datatype) < Datatype::float32;
}

bool is_defined_on(Op op, Datatype datatype) {
  const bool bitwise = op == Op::band || op == Op::bor || op == Op::bxor;
  return !bitwise || is_integer(datatype);
}

}  // namespace collscope
