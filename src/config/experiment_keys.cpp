#include "config/experiment_keys.hpp"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "config/patterns.hpp"
#include "config/portable_settings.hpp"
#include "config/value.hpp"
#include "support/text.hpp"

namespace collscope {
namespace {

// The seed must survive programs that read every JSON number as a double.
constexpr std::int64_t largest_seed = 9'000'000'000'000'000;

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

std::vector<int> read_ranks(const Json& value, std::int64_t least = 1,
                            std::int64_t most = max_ranks) {
  return distinct<int>(read_numbers(value, integer_scale), [=](std::int64_t number) {
    require_within(number, least, most);
    return static_cast<int>(number);
  });
}

template <class Enum>
Json names_of(const std::vector<Enum>& values) {
  Json names = Json::array();
  for (const Enum value : values) names.push_back(name_of(value));
  return names;
}

Json unless_empty(const std::vector<int>& values) {
  return values.empty() ? Json() : Json(values);
}

Json time_text(std::int64_t time_ns) {
  return time_ns % 1'000'000 == 0 ? fmt::format("{} ms", time_ns / 1'000'000)
                                  : fmt::format("{} ns", time_ns);
}

void read_backgrounds(const Json& value, Experiment& e) {
  std::vector<Background> all = distinct<Background>(read_words(value), parse_background);
  for (const Background& it : std::vector(all)) {
    if (it.is_busy()) all.push_back(it.quiet());
  }
  if (all.size() > 1) std::erase(all, Background{});
  e.backgrounds = distinct<Background>(all, std::identity{});
}

void read_precision(const Json& value, Experiment& e) {
  e.method.precision = parse_share(scalar_text(value));
  if (e.method.precision <= 0 || e.method.precision >= 1) {
    throw InputError(R"(the precision must lie between 0 and 1; write 0.02 or "2%")");
  }
}

void read_algorithms(const Json& value, Experiment& e) {
  e.algorithms = split_patterns(fmt::format("{}", fmt::join(read_words(value), ",")));
}

// `transport=shm,tcp;UCX_TLS=self,sm|self,tcp`: a raw value may hold commas of its own.
Json settings_from_text(const std::string& text) {
  Json object = Json::object();
  for (const std::string& entry : split(text, ';')) {
    const auto equals = entry.find('=');
    if (equals == std::string::npos) {
      throw InputError(fmt::format(
          "\"{}\" is not a setting; write NAME=VALUE, such as transport=shm,tcp", entry));
    }
    object[std::string(trim(entry.substr(0, equals)))].push_back(entry.substr(equals + 1));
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
      std::ranges::move(split(item.is_null() ? library_default : scalar_text(item), '|'),
                        std::back_inserter(values));
    }
    SettingAxis axis = read_setting(std::string(trim(name)), values);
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

template <class Value>
Json texts_of(const std::vector<Value>& values) {
  Json texts = Json::array();
  for (const Value& value : values) texts.push_back(to_string(value));
  return texts;
}

using E = Experiment;

}  // namespace

const std::vector<KeyDefinition>& key_definitions() {
  static const std::vector<KeyDefinition> keys{
      {"name", "A label for the run", [](const Json& v, E& e) { e.name = scalar_text(v); },
       [](const E& e) { return Json(e.name); }},
      {"collectives", "Such as allreduce,bcast (default: allreduce)",
       [](const Json& v, E& e) {
         e.collectives = distinct<Collective>(read_words(v), parse_collective);
       },
       [](const E& e) { return names_of(e.collectives); }},
      {"sizes", "A list such as 8,4K,1MiB, or a range (default: 8:16MiB:x8)",
       [](const Json& v, E& e) {
         e.sizes_bytes = distinct<Count>(read_numbers(v, size_scale), std::identity{});
       },
       [](const E& e) { return Json(e.sizes_bytes); }},
      {"size_is", "total (default), or block for one rank's share as in OMB",
       [](const Json& v, E& e) {
         e.size_is_block = parse_choice(scalar_text(v), {"total", "block"}) == 1;
       },
       [](const E& e) { return Json(e.size_is_block ? "block" : "total"); }},
      {"ranks", "Such as 2,4 or 1:64 or 2:64:x2 (default: one per core)",
       [](const Json& v, E& e) { e.ranks = read_ranks(v); },
       [](const E& e) { return unless_empty(e.ranks); }},
      {"nodes", "Node counts, instead of ranks",
       [](const Json& v, E& e) { e.nodes = read_ranks(v); },
       [](const E& e) { return unless_empty(e.nodes); }},
      {"ranks_per_node", "With nodes (default: 1)",
       [](const Json& v, E& e) { e.ranks_per_node = read_ranks(v); },
       [](const E& e) { return unless_empty(e.ranks_per_node); }},
      {"algorithms",
       "Names or patterns; -NAME excludes (default: default,mpi/*,nccl/*,ref/*,shm/auto)",
       read_algorithms, [](const E& e) { return Json(e.algorithms); }},
      {"datatypes",
       "int8 to int64, uint8 to uint64, float32 (default), float64, float16, bfloat16, "
       "and C's own: int, unsigned_long and so on",
       [](const Json& v, E& e) { e.datatypes = distinct<Datatype>(read_words(v), parse_datatype); },
       [](const E& e) { return names_of(e.datatypes); }},
      {"ops", "sum (default), prod, min, max, band, bor, bxor, avg",
       [](const Json& v, E& e) { e.ops = distinct<Op>(read_words(v), parse_op); },
       [](const E& e) { return names_of(e.ops); }},
      {"roots", "Root ranks (default: 0)", [](const Json& v, E& e) { e.roots = read_ranks(v, 0); },
       [](const E& e) { return Json(e.roots); }},
      {"in_place", "false (default), true, or false,true",
       [](const Json& v, E& e) { e.in_place = distinct<bool>(read_words(v), parse_boolean); },
       [](const E& e) { return Json(e.in_place); }},
      {"patterns", "Counts of the v collectives: uniform (default), random, skewed, sparse",
       [](const Json& v, E& e) {
         e.patterns = distinct<CountPattern>(read_words(v), parse_count_pattern);
       },
       [](const E& e) { return texts_of(e.patterns); }},
      {"strides", "Elements lie this far apart, in a derived datatype (default: 1)",
       [](const Json& v, E& e) { e.strides = read_ranks(v, 1, 1024); },
       [](const E& e) { return Json(e.strides); }},
      {"groups", "Sub-communicators, such as 1,2,2:interleaved,2:alone (default: 1)",
       [](const Json& v, E& e) { e.groups = distinct<Split>(read_words(v), parse_split); },
       [](const E& e) { return texts_of(e.groups); }},
      {"memory", "host (default), device, or host,device",
       [](const Json& v, E& e) { e.memory = distinct<Memory>(read_words(v), parse_memory); },
       [](const E& e) { return names_of(e.memory); }},
      {"libraries", "Such as openmpi,mpich (default: the site's first)",
       [](const Json& v, E& e) {
         e.libraries = distinct<std::string>(read_words(v), std::identity{});
       },
       [](const E& e) { return e.libraries.empty() ? Json() : Json(e.libraries); }},
      {"modes", "blocking (default), nonblocking or persistent; the last two also measure overlap",
       [](const Json& v, E& e) { e.modes = distinct<Mode>(read_words(v), parse_mode); },
       [](const E& e) { return names_of(e.modes); }},
      {"progress_calls", "How often a call is tested while it overlaps (default: 0)",
       [](const Json& v, E& e) { e.progress_calls = read_ranks(v, 0, 100'000); },
       [](const E& e) {
         return e.progress_calls == std::vector{0} ? Json() : Json(e.progress_calls);
       }},
      {"background",
       "Traffic among further ranks: alltoall, incast or bursts, with :ranks=, :nodes=, :size=",
       read_backgrounds,
       [](const E& e) {
         return e.backgrounds[0] == Background{} ? Json() : texts_of(e.backgrounds);
       }},
      {"settings", "Such as transport=shm,tcp or 'UCX_RNDV_THRESH=8k|64k'; may be repeated",
       read_settings, write_settings},
      {"budget", "Stop the whole run after this long, such as '30 min'",
       [](const Json& v, E& e) { e.budget_ns = read_duration_ns(v); },
       [](const E& e) { return e.budget_ns > 0 ? time_text(e.budget_ns) : Json(); }},
      {"measure.launches", "Launches of each case; an interval needs 6 (default: 6)",
       [](const Json& v, E& e) {
         e.method.launches = static_cast<int>(read_integer(v, 1, max_launches));
       },
       [](const E& e) { return Json(e.method.launches); }},
      {"measure.sync",
       "barrier (default), batch for back-to-back calls, or window on a global clock",
       [](const Json& v, E& e) {
         e.method.sync = static_cast<Sync>(
             parse_choice(scalar_text(v), {sync_names.begin(), sync_names.end()}));
       },
       [](const E& e) { return Json(name_of(e.method.sync)); }},
      {"measure.precision", "Stop a case when its median is known this well (default: 2%)",
       read_precision, [](const E& e) { return Json(e.method.precision); }},
      {"measure.time_per_case", "Or after this long, in each launch (default: 25 ms)",
       [](const Json& v, E& e) { e.method.time_per_case_ns = read_duration_ns(v); },
       [](const E& e) { return time_text(e.method.time_per_case_ns); }},
      {"measure.iterations", "A fixed number of samples in each launch instead",
       [](const Json& v, E& e) { e.method.iterations = read_integer(v, 1, 100'000'000); },
       [](const E& e) { return e.method.iterations > 0 ? Json(e.method.iterations) : Json(); }},
      {"measure.timeout", "End a case that makes no progress for this long (default: 120 s)",
       [](const Json& v, E& e) { e.method.timeout_ns = read_duration_ns(v); },
       [](const E& e) { return time_text(e.method.timeout_ns); }},
      {"measure.observe", "Find out, in an untimed launch, what the library runs (default: true)",
       [](const Json& v, E& e) { e.method.observe = parse_boolean(scalar_text(v)); },
       [](const E& e) { return Json(e.method.observe); }},
      {"measure.cache", "hot (default), or cold to empty the caches before each sample",
       [](const Json& v, E& e) {
         e.method.cold = parse_choice(scalar_text(v), {"hot", "cold"}) == 1;
       },
       [](const E& e) { return Json(e.method.cold ? "cold" : "hot"); }},
      {"measure.skew", "Delay ranks at the start: random:200us, linear:1ms, or 3:50us for rank 3",
       [](const Json& v, E& e) { e.method.skew = parse_skew(scalar_text(v)); },
       [](const E& e) {
         return e.method.skew.delay_ns > 0 ? Json(to_string(e.method.skew)) : Json();
       }},
      {"measure.phases", "Also time each phase and step on every rank, for `explain`",
       [](const Json& v, E& e) { e.method.phases = parse_boolean(scalar_text(v)); },
       [](const E& e) { return e.method.phases ? Json(true) : Json(); }},
      {"measure.overlap", "Measure overlap for blocking calls too",
       [](const Json& v, E& e) { e.method.overlap = parse_boolean(scalar_text(v)); },
       [](const E& e) { return e.method.overlap ? Json(true) : Json(); }},
      {"measure.seed", "For the data and the order of blocks (default: random, and recorded)",
       [](const Json& v, E& e) { e.seed = read_integer(v, 0, largest_seed); },
       [](const E& e) { return e.seed ? Json(*e.seed) : Json(); }},
  };
  return keys;
}

}  // namespace collscope
