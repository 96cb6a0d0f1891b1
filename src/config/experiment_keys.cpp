#include "config/experiment_keys.hpp"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "config/count_matrix.hpp"
#include "config/patterns.hpp"
#include "config/portable_settings.hpp"
#include "config/value.hpp"
#include "support/text.hpp"

namespace collscope::config {
namespace {

template <class T, class Values, class Convert>
std::vector<T> distinct(const Values& values, Convert convert) {
  std::vector<T> kept;
  std::set<T> seen;
  for (const auto& value : values) {
    const T& converted = convert(value);
    if (seen.insert(converted).second) kept.push_back(converted);
  }
  return kept;
}

std::vector<int> read_counts(const Json& value, std::int64_t least = 1,
                             std::int64_t most = support::max_ranks) {
  return distinct<int>(read_numbers(value, support::integer_scale), [=](std::int64_t number) {
    return static_cast<int>(support::require_within(number, least, most));
  });
}

KeyDefinition counts_key(const char* path, const char* default_text, const char* help,
                         std::vector<int> Experiment::*member) {
  return {path,
          "number[]",
          default_text,
          help,
          [=](const Json& v, Experiment& e) { e.*member = read_counts(v); },
          [=](const Experiment& e) { return (e.*member).empty() ? Json() : Json(e.*member); }};
}

// Each busy background is compared with a quiet one, which takes the place of none at all.
std::vector<Call> with_quiet_backgrounds(std::vector<Call> values) {
  for (const Call& it : std::vector(values)) {
    if (it.background.is_busy()) values.push_back({.background = it.background.quiet()});
  }
  if (values.size() > 1) std::erase(values, Call{});
  return distinct<Call>(values, std::identity{});
}

std::vector<Call> read_axis(const Axis& axis, const Json& value, const fs::path& directory) {
  const auto call_with = [&](const AxisValue& it) {
    Call call;
    axis.field.set(call, it);
    return call;
  };
  if (std::holds_alternative<int>(axis.default_value()))
    return distinct<Call>(read_counts(value, axis.least, axis.most), call_with);
  const bool is_boolean = std::holds_alternative<bool>(axis.default_value());
  std::vector<Call> values = distinct<Call>(read_words(value), [&](const std::string& word) {
    if (is_boolean) return call_with(parse_boolean(word));
    return call_with(axis.name == "pattern" ? with_matrix_read(word, directory) : word);
  });
  std::set<AxisValue> labels;
  for (const Call& it : values) {
    if (labels.insert(axis.shown(it)).second) continue;
    throw InputError(fmt::format("two values would both be shown as {}; rename one of the files",
                                 to_string(axis.shown(it))));
  }
  return axis.name == "background" ? with_quiet_backgrounds(values) : values;
}

Json write_axis(const Axis& axis, const std::vector<Call>& values) {
  Json list;
  if (axis.spelt == Axis::Spelt::nowhere && values == std::vector<Call>(1)) return list;
  for (const Call& call : values)
    std::visit([&](const auto& value) { list.push_back(value); }, axis.field.get(call));
  return list;
}

KeyDefinition axis_key(const Axis& axis) {
  return {std::string(axis.key),
          std::array{"boolean[]", "number[]", "string[]"}.at(axis.default_value().index()),
          fmt::format("`{}`", to_string(axis.default_value())),
          axis.help,
          [&axis](const Json& v, Experiment& e) {
            e.axis_values[&axis] = read_axis(axis, v, e.directory);
          },
          [&axis](const Experiment& e) { return write_axis(axis, e.values(axis)); },
          axis.choices};
}

void read_algorithms(const Json& value, Experiment& e) {
  e.algorithms = split_patterns(fmt::format("{}", fmt::join(read_words(value), ",")));
}

// `transport=shm,tcp;UCX_TLS=self,sm|self,tcp`: a raw value may hold commas of its own.
Json settings_from_text(const std::string& text) {
  Json object = Json::object();
  for (const std::string& entry : support::split(text, ';')) {
    const auto equals = entry.find('=');
    if (equals == std::string::npos) {
      throw InputError(fmt::format(
          "\"{}\" is not a setting; write NAME=VALUE, such as transport=shm,tcp", entry));
    }
    object[std::string(support::trim(entry.substr(0, equals)))].push_back(entry.substr(equals + 1));
  }
  return object;
}

// The manifest gets the whole path, so that a run resumes from anywhere.
std::string locate_platform(const std::string& name, const fs::path& directory) {
  if (!is_platform_file(name) || fs::path(name).is_absolute()) return name;
  return fs::absolute(fs::exists(directory / name) ? directory / name : fs::path(name))
      .lexically_normal();
}

// A flag replaces the file's setting of the same name, and keeps the others.
void read_settings(const Json& value, Experiment& e) {
  const Json object = value.is_string() ? settings_from_text(scalar_text(value)) : value;
  if (!object.is_object()) {
    throw InputError(R"(expected an object, such as {"transport": ["shm", "tcp"]})");
  }
  for (const auto& [name, given] : object.items()) {
    if (given == Json::array()) throw InputError(fmt::format("{} has no values; give one", name));
    std::vector<std::string> values;
    for (const Json& item : given.is_array() ? given : Json::array({given})) {
      std::ranges::move(support::split(item.is_null() ? library_default : scalar_text(item), '|'),
                        std::back_inserter(values));
    }
    SettingAxis axis = read_setting(std::string(support::trim(name)), values);
    if (axis.name == "placement") {
      for (std::string& place : axis.values) {
        std::error_code too_long;
        if (fs::is_directory(e.directory / place, too_long) || fs::is_directory(place, too_long))
          place = locate_platform(fs::path(".") / place, e.directory);
      }
    }
    if (axis.name == "platform") {
      for (std::string& platform : axis.values) platform = locate_platform(platform, e.directory);
    }
    const auto earlier = std::ranges::find(e.settings, axis.name, &SettingAxis::name);
    (earlier != e.settings.end() ? *earlier : e.settings.emplace_back()) = std::move(axis);
  }
}

Json write_settings(const Experiment& e) {
  Json object;
  for (const auto& [name, values] : e.settings) object[name] = values;
  return object;
}

std::vector<KeyDefinition> keys_besides_call_axes() {
  using E = Experiment;
  return {
      {"name", "string", "the file's name", "A label for the run.",
       [](const Json& v, E& e) { e.name = scalar_text(v); },
       [](const E& e) { return Json(e.name); }},
      {"collectives", "string[]", "`allreduce`",
       "The operations to measure, such as `allreduce,bcast`. They are `allreduce`, `allgather`, "
       "`alltoall`, `bcast`, `gather`, `reduce`, `reduce_scatter`, `scatter`, `barrier`, `scan`, "
       "`exscan`, `reduce_scatter_block`, `allgatherv`, `alltoallv`, `gatherv` and `scatterv`; "
       "the [one-sided](offload.md) `put`, `get`, `accumulate` and `spmm`; and the "
       "[point-to-point](point-to-point.md) `pingpong`, `stream` and `sendrecv`.",
       [](const Json& v, E& e) {
         e.collectives = distinct<Collective>(read_words(v), parse_collective);
       },
       [](const E& e) { return Json(names_of_all(e.collectives)); },
       names_of_all(all_collectives, one_sided_operations, point_to_point_operations)},
      {"sizes", "sizes[]", "`8:16MiB:x8`",
       "The [message sizes](#sizes-ranges-and-times) in bytes, as a list such as `8,4K,1MiB` or a "
       "range.",
       [](const Json& v, E& e) {
         e.sizes_bytes = distinct<Count>(read_numbers(v, support::size_scale), std::identity{});
       },
       [](const E& e) { return Json(e.sizes_bytes); }},
      {"size_is",
       "string",
       "`total`",
       "Whether a size means the whole vector (`total`) or one rank's share of it (`block`).",
       [](const Json& v, E& e) {
         e.size_is_block = support::parse_choice(scalar_text(v), {"total", "block"}) == 1;
       },
       [](const E& e) { return Json(e.size_is_block ? "block" : "total"); },
       {"total", "block"}},
      counts_key("ranks", "one per core, and at least 2",
                 "The numbers of ranks, such as `2,4`, `1:64` or `2:64:x2`.", &E::ranks),
      counts_key("nodes", "1, if `ranks_per_node` is given",
                 "The numbers of nodes, instead of `ranks`.", &E::nodes),
      counts_key("ranks_per_node", "1, if `nodes` is given",
                 "The numbers of ranks on each node, instead of `ranks`.", &E::ranks_per_node),
      {"algorithms", "string[]", "`default`, `mpi/*`, `nccl/*`, `ref/*`, `shm/auto`",
       "The [algorithms](algorithms.md), as names or patterns, where `-NAME` excludes. Include "
       "`default` to get speed-ups.",
       read_algorithms, [](const E& e) { return Json(e.algorithms); }},
      {"libraries", "string[]", "the site's first",
       "The [MPI libraries](libraries.md) to compare, such as `openmpi,mpich`, or `simgrid` for a "
       "[simulation](simulation.md).",
       [](const Json& v, E& e) {
         e.libraries = distinct<std::string>(read_words(v), std::identity{});
       },
       [](const E& e) { return e.libraries.empty() ? Json() : Json(e.libraries); }},
      {"settings", "settings", "none",
       "The [library settings](libraries.md#settings) to vary, such as `transport=shm,tcp`; the "
       "flag may be repeated. Each setting is an axis of its own.",
       read_settings, write_settings},
      {"budget", "time", "none",
       "A time limit for the whole run, such as `30min`. collscope [shortens the "
       "cases](sites.md#when-things-go-wrong) so that the run fits into it.",
       [](const Json& v, E& e) { e.budget_ns = read_duration_ns(v); },
       [](const E& e) { return e.budget_ns > 0 ? time_text(e.budget_ns) : Json(); }},
  };
}

}  // namespace

const std::vector<KeyDefinition>& key_definitions() {
  static const std::vector<KeyDefinition> all = [] {
    std::vector<KeyDefinition> keys = keys_besides_call_axes();
    // A manifest has the axes up to `memory` before the libraries, and the others after them.
    const char* next = "libraries";
    for (const Axis& axis : call_axes()) {
      keys.insert(std::ranges::find(keys, next, &KeyDefinition::path), axis_key(axis));
      if (axis.key == "memory") next = "settings";
    }
    std::ranges::copy(measurement_keys(), std::back_inserter(keys));
    return keys;
  }();
  return all;
}

}  // namespace collscope::config
