// The keys inside an experiment's "measure" object.
#include "config/experiment_keys.hpp"
#include "config/value.hpp"
#include "support/text.hpp"

namespace collscope::config {
namespace {

// The seed must survive programs that read every JSON number as a double.
constexpr std::int64_t largest_seed = 9'000'000'000'000'000;

void read_precision(const Json& value, Experiment& e) {
  e.method.precision = support::parse_share(scalar_text(value));
  if (e.method.precision <= 0 || e.method.precision >= 1) {
    throw InputError(R"(the precision must lie between 0 and 1; write 0.02 or "2%")");
  }
}

KeyDefinition switch_key(const char* path, const char* help, bool Method::*member) {
  const bool usual = Method{}.*member;
  return {path,
          "boolean",
          fmt::format("`{}`", usual),
          help,
          [=](const Json& v, Experiment& e) { e.method.*member = parse_boolean(scalar_text(v)); },
          [=](const Experiment& e) {
            return usual || e.method.*member ? Json(e.method.*member) : Json();
          }};
}

}  // namespace

Json time_text(std::int64_t time_ns) {
  return time_ns % 1'000'000 == 0 ? fmt::format("{} ms", time_ns / 1'000'000)
                                  : fmt::format("{} ns", time_ns);
}

std::vector<KeyDefinition> measurement_keys() {
  using E = Experiment;
  return {
      {"measure.launches", "launches", "6",
       "The number of launches that measure each case. A confidence interval needs at least six.",
       [](const Json& v, E& e) {
         e.method.launches = static_cast<int>(read_integer(v, 1, support::max_launches));
       },
       [](const E& e) { return Json(e.method.launches); }},
      {"measure.sync",
       "string",
       "`barrier`",
       "How the ranks [start each sample](method.md#samples): `barrier`, `window`, `batch` or, on "
       "GPUs, `nccl-tests`.",
       [](const Json& v, E& e) {
         e.method.sync = static_cast<Sync>(
             support::parse_choice(scalar_text(v), {sync_names.begin(), sync_names.end()}));
       },
       [](const E& e) { return Json(name_of(e.method.sync)); },
       {sync_names.begin(), sync_names.end()}},
      {"measure.precision", "share", "2%",
       "A launch stops sampling a case once it knows the median to this precision.", read_precision,
       [](const E& e) { return Json(e.method.precision); }},
      {"measure.time_per_case", "time", "`25 ms`",
       "A launch stops sampling a case after this long, whatever the precision.",
       [](const Json& v, E& e) { e.method.time_per_case_ns = read_duration_ns(v); },
       [](const E& e) { return time_text(e.method.time_per_case_ns); }},
      {"measure.iterations", "iterations", "none",
       "A fixed number of samples for each launch, which replaces `precision` and `time_per_case`.",
       [](const Json& v, E& e) { e.method.iterations = read_integer(v, 1, 100'000'000); },
       [](const E& e) { return e.method.iterations > 0 ? Json(e.method.iterations) : Json(); }},
      {"measure.duration", "time", "none",
       "Makes the run a [soak test](soak.md) of this length, which lists the dips in speed.",
       [](const Json& v, E& e) { e.method.duration_ns = read_duration_ns(v); },
       [](const E& e) {
         return e.method.duration_ns > 0 ? time_text(e.method.duration_ns) : Json();
       }},
      {"measure.timeout", "time", "`120 s`",
       "A case that makes no progress for this long is ended.",
       [](const Json& v, E& e) { e.method.timeout_ns = read_duration_ns(v); },
       [](const E& e) { return time_text(e.method.timeout_ns); }},
      switch_key("measure.observe",
                 "Adds an untimed launch that finds out [which algorithm the library "
                 "ran](libraries.md#what-really-ran).",
                 &Method::observe),
      {"measure.traffic_ranks", "iterations", "512",
       "The most ranks at which the untimed launch [counts messages by "
       "peer](libraries.md#large-launches), which connects every pair of ranks.",
       [](const Json& v, E& e) {
         e.method.traffic_ranks = static_cast<int>(read_integer(v, 1, support::max_ranks));
       },
       [](const E& e) {
         const int ranks = e.method.traffic_ranks;
         return ranks == Method{}.traffic_ranks ? Json() : Json(ranks);
       }},
      {"measure.cache",
       "string",
       "`hot`",
       "Before each sample, `written` [rewrites the inputs](method.md#written-inputs) as an "
       "application does, and `cold` flushes the buffers from the caches. `tune` takes `written`.",
       [](const Json& v, E& e) {
         e.method.cache = static_cast<Cache>(
             support::parse_choice(scalar_text(v), {cache_names.begin(), cache_names.end()}));
       },
       [](const E& e) { return Json(name_of(e.method.cache)); },
       {cache_names.begin(), cache_names.end()}},
      {"measure.skew", "skew", "none",
       "[Delays some ranks](method.md#starts-caches-and-skew) before each sample: `random:200us`, "
       "`linear:1ms`, or `3:50us` for rank 3.",
       [](const Json& v, E& e) { e.method.skew = parse_skew(scalar_text(v)); },
       [](const E& e) {
         return e.method.skew.delay_ns > 0 ? Json(to_string(e.method.skew)) : Json();
       }},
      switch_key("measure.phases",
                 "Adds a pass that times each [phase and step](explain.md) on every rank.",
                 &Method::phases),
      switch_key("measure.overlap",
                 "Measures [overlap with computation](offload.md#modes) for blocking calls too.",
                 &Method::overlap),
      {"measure.seed", "seed", "random",
       "The seed for the input data and for the order in which algorithms take turns. It is "
       "recorded.",
       [](const Json& v, E& e) { e.seed = read_integer(v, 0, largest_seed); },
       [](const E& e) { return e.seed ? Json(*e.seed) : Json(); }},
  };
}

}  // namespace collscope::config
