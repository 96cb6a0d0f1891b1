#include "model/axes.hpp"

#include <stdexcept>

#include <fmt/format.h>

namespace collscope {
namespace {

// A field that is neither a number nor a boolean needs the function that parses its text.
template <auto member, auto parse = nullptr>
CallField call_field() {
  using Value = std::remove_cvref_t<decltype(Call{}.*member)>;
  return {[](const Call& call) -> AxisValue {
            if constexpr (std::is_arithmetic_v<Value>) {
              return call.*member;
            } else if constexpr (std::is_enum_v<Value>) {
              return std::string(name_of(call.*member));
            } else {
              return to_string(call.*member);
            }
          },
          [](Call& call, const AxisValue& value) {
            if constexpr (std::is_arithmetic_v<Value>) {
              call.*member = std::get<Value>(value);
            } else {
              call.*member = parse(std::get<std::string>(value));
            }
          },
          [](const Call& from, Call& to) { to.*member = from.*member; },
          [](const Call& a, const Call& b) { return a.*member == b.*member; },
          [](const Call& call) -> const void* { return &(call.*member); }};
}

bool moves_data(const Call& call) {
  return call.collective != Collective::barrier;
}

// MPI defines its operators on predefined datatypes only.
bool takes_derived_datatype(const Call& call) {
  return call.collective == Collective::accumulate ||
         (moves_data(call) && !reduces(call.collective) && call.collective != Collective::spmm);
}

}  // namespace

const std::vector<Axis>& call_axes() {
  static const std::vector<Axis> axes{
      {.key = "datatypes",
       .name = "datatype",
       .field = call_field<&Call::datatype, parse_datatype>(),
       .help = "The element type: `int8` to `int64`, `uint8` to `uint64`, `float32`, `float64`, "
               "`float16`, `bfloat16`, `float8_e4m3`, `float8_e5m2` or a C type. The C types "
               "`signed_char`, `short`, `int`, "
               "`long`, `long_long` and `unsigned_char` to `unsigned_long_long` select `MPI_INT`, "
               "`MPI_UNSIGNED_LONG` and so on.",
       .phrase = ", {}",
       .applies = moves_data,
       .spelt = Axis::Spelt::everywhere,
       .choices = names_of_all(all_datatypes)},
      {.key = "ops",
       .name = "op",
       .field = call_field<&Call::op, parse_op>(),
       .help = "The reduction operator: `sum`, `prod`, `min`, `max` or `avg`, and for integers "
               "also `band`, `bor` or `bxor`.",
       .phrase = " {}",
       .applies = [](const Call& call) { return reduces(call.collective); },
       .spelt = Axis::Spelt::everywhere,
       .choices = names_of_all(all_ops)},
      {.key = "roots",
       .name = "root",
       .field = call_field<&Call::root>(),
       .help = "The root rank. A root is left out at rank counts that have no such rank.",
       .phrase = ", root {}",
       .applies = [](const Call& call) { return has_root(call.collective); },
       .spelt = Axis::Spelt::everywhere},
      {.key = "in_place",
       .name = "in_place",
       .field = call_field<&Call::in_place>(),
       .help = "Whether the call works in place: `false` or `true`.",
       .phrase = ", in place",
       .applies = [](const Call& call) { return has_in_place_form(call.collective); },
       .spelt = Axis::Spelt::everywhere},
      {.key = "patterns",
       .name = "pattern",
       .field = call_field<&Call::pattern, parse_count_pattern>(),
       .help = "How reduce_scatter and the v collectives [divide the vector among the "
               "ranks](experiments.md#uneven-counts): `uniform`, `random`, `skewed`, `sparse` or, "
               "for alltoallv, `matrix:FILE`.",
       .phrase = ", {} counts",
       .applies = [](const Call& call) { return has_block_counts(call.collective); },
       .spelt = Axis::Spelt::in_experiment,
       .pattern = "^((uniform|random|skewed|sparse)(:seed=[0-9]+)?|matrix:.+)$",
       .label = [](const Call& call) { return label_of(call.pattern); }},
      {.key = "strides",
       .name = "stride",
       .field = call_field<&Call::stride>(),
       .help = "The distance between elements, for [non-contiguous "
               "data](experiments.md#strided-data).",
       .phrase = ", stride {}",
       .applies = takes_derived_datatype,
       .spelt = Axis::Spelt::in_experiment,
       .least = 1,
       .most = 1024},
      {.key = "groups",
       .name = "groups",
       .field = call_field<&Call::split, parse_split>(),
       .help = "The number of [sub-communicators](experiments.md#sub-communicators) that make the "
               "call at the same time, such as `2`, `2:interleaved` or `2:alone`.",
       .phrase = ", groups {}",
       .spelt = Axis::Spelt::in_experiment,
       .pattern = "^[0-9]+(:interleaved|:alone)*$"},
      {.key = "memory",
       .name = "memory",
       .field = call_field<&Call::memory, parse_memory>(),
       .help = "Where the buffers are: `host`, or `device` for [GPU memory](gpus.md).",
       .phrase = ", {} memory",
       .applies = moves_data,
       .spelt = Axis::Spelt::in_experiment,
       .choices = names_of_all(std::array{Memory::host, Memory::device})},
      {.key = "modes",
       .name = "mode",
       .field = call_field<&Call::mode, parse_mode>(),
       .help = "The [form of the call](offload.md#modes): `blocking`, `nonblocking` or "
               "`persistent`.",
       .phrase = ", {}",
       .spelt = Axis::Spelt::in_experiment,
       .choices = names_of_all(std::array{Mode::blocking, Mode::nonblocking, Mode::persistent})},
      {.key = "progress_calls",
       .name = "progress_calls",
       .field = call_field<&Call::progress_calls>(),
       .help = "How many times a call is tested while it [overlaps with "
               "computation](offload.md#modes).",
       .phrase = " with {0} progress call{1}",
       .applies = [](const Call& call) { return call.mode != Mode::blocking; },
       .most = 100'000},
      {.key = "background",
       .name = "background",
       .field = call_field<&Call::background, parse_background>(),
       .help = "The [background traffic](offload.md#further-ranks) that extra ranks send during "
               "the measurement, such as `incast`, `bursts` or `alltoall:nodes=8:size=64KiB`.",
       .phrase = ", background {}",
       .pattern = "^(none|quiet|alltoall|incast|bursts)(:(ranks|nodes|size)=[^:]+)*$"},
  };
  return axes;
}

std::string to_string(const AxisValue& value) {
  return std::visit([](const auto& it) { return fmt::to_string(it); }, value);
}

const Axis& axis_named(std::string_view name) {
  const auto found = std::ranges::find(call_axes(), name, &Axis::name);
  if (found == call_axes().end()) throw std::logic_error(fmt::format("no axis is {}", name));
  return *found;
}

std::vector<const Axis*> axes_starting_with(std::initializer_list<std::string_view> names) {
  std::vector<const Axis*> axes;
  for (const std::string_view name : names) axes.push_back(&axis_named(name));
  for (const Axis& axis : call_axes()) {
    if (std::ranges::count(names, axis.name) == 0) axes.push_back(&axis);
  }
  return axes;
}

}  // namespace collscope
