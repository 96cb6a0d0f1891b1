// The manifest and a launch's order, as JSON.
#include <cmath>

#include "model/axes.hpp"
#include "results/source_names.hpp"
#include "support/build_info.hpp"
#include "support/json_file.hpp"
#include "support/units.hpp"

namespace collscope::results {
namespace {

support::Json case_to_json(const Case& which) {
  static const std::vector<const Axis*> axes = axes_starting_with(
      {"pattern", "memory", "mode", "progress_calls", "background", "stride", "groups"});
  const Call& call = which.call;
  support::Json json{{"collective", name_of(call.collective)},
                     {"algorithm", which.algorithm},
                     {"ranks", call.ranks}};
  const auto write = [&](const Axis& axis) {
    std::visit([&](const auto& value) { json[std::string(axis.name)] = value; },
               axis.field.get(call));
  };
  for (const Axis* axis : axes) {
    if (axis->spelt == Axis::Spelt::everywhere) write(*axis);
  }
  json["count"] = call.count;
  if (call.ranks_per_node > 0) json["ranks_per_node"] = call.ranks_per_node;
  for (const Axis* axis : axes) {
    if (axis->spelt != Axis::Spelt::everywhere && !axis->is_default(call)) write(*axis);
  }
  if (!which.file.empty()) json["file"] = which.file;
  if (!which.library.empty()) json["library"] = which.library;
  for (const auto& [name, value] : which.settings) json["settings"][name] = value;
  return json;
}

Case case_from_json(const support::Json& json) {
  Case which{{.collective = parse_collective(json.at("collective").get<std::string>()),
              .ranks = json.at("ranks"),
              .ranks_per_node = json.value("ranks_per_node", 0),
              .count = json.at("count")},
             json.at("algorithm"),
             json.value("file", ""),
             json.value("library", "")};
  Call& call = which.call;
  bool is_in_range = true;
  for (const Axis& axis : call_axes()) {
    const std::string name(axis.name);
    if (axis.spelt != Axis::Spelt::everywhere && !json.contains(name)) continue;
    AxisValue value = axis.default_value();
    std::visit([&](auto& it) { json.at(name).get_to(it); }, value);
    if (const int* number = std::get_if<int>(&value); number && *number < axis.least)
      is_in_range = false;
    axis.field.set(call, value);
  }
  if (call.pattern.matrix != nullptr && (call.collective != Collective::alltoallv ||
                                         std::ssize(call.pattern.matrix->bytes) < call.ranks)) {
    is_in_range = false;
  }
  if (json.contains("settings")) {
    for (const auto& [name, value] : json["settings"].items()) {
      which.settings.emplace_back(name, value);
    }
  }
  if (call.ranks < 1 || Count{call.ranks} * call.split.groups > support::max_ranks ||
      call.count < 0 || call.count > support::max_count || !is_in_range ||
      call.root >= call.ranks || call.ranks_per_node < 0) {
    throw InputError(fmt::format("it is damaged: it has the case {}", json.dump()));
  }
  return which;
}

}  // namespace

std::string to_json(const Manifest& manifest) {
  support::Json libraries = support::Json::array();
  for (const auto& [name, version, build, simulated, provenance] : manifest.libraries) {
    libraries.push_back(
        {{"name", name}, {"version", version}, {"build", build}, {"simulated", simulated}});
    if (provenance.tool.empty()) continue;
    libraries.back().update({{"source", provenance.tool}, {"statistic", provenance.statistic}});
  }
  std::string text = support::to_text({{"format", run_format_version},
                                       {"collscope", build_info::version},
                                       {"name", manifest.name},
                                       {"created", manifest.created},
                                       {"seed", manifest.seed},
                                       {"library", manifest.library},
                                       {"libraries", libraries},
                                       {"experiment", manifest.experiment},
                                       {"site", manifest.site},
                                       {"platforms", manifest.platforms},
                                       {"imported_by", manifest.imported_by},
                                       {"tuning", manifest.tuning},
                                       {"cases", support::Json::array()}},
                                      2);
  // One case to a line keeps a large manifest small and easy to search.
  text.erase(text.rfind(']'));
  for (int id = 0; id < std::ssize(manifest.cases); ++id) {
    support::Json entry = case_to_json(manifest.cases[id]);
    if (manifest.skipped.contains(id)) entry["skipped"] = manifest.skipped.at(id);
    if (manifest.raised_launches.contains(id)) entry["launches"] = manifest.raised_launches.at(id);
    text += (id == 0 ? "\n    " : ",\n    ") + support::to_text(entry);
    text.pop_back();
  }
  return text + "\n  ]\n}\n";
}

Manifest parse_manifest(const std::string& text) {
  support::require_shallow(text);
  const support::Json json = support::Json::parse(text);
  support::require_format(json.at("format"), run_format_version);
  Manifest manifest{json.at("name"),
                    json.at("created"),
                    json.at("seed"),
                    json.at("library"),
                    json.at("experiment"),
                    json.at("site"),
                    {}};
  for (const support::Json& library : json.value("libraries", support::Json::array())) {
    manifest.libraries.push_back({library.at("name"),
                                  library.at("version"),
                                  library.at("build"),
                                  library.value("simulated", false),
                                  {library.value("source", ""), library.value("statistic", "")}});
  }
  manifest.imported_by = json.value("imported_by", "");
  manifest.tuning = json.value("tuning", support::Json());
  if (json.contains("platforms")) json["platforms"].get_to(manifest.platforms);
  for (const support::Json& entry : json.at("cases")) {
    const int id = static_cast<int>(manifest.cases.size());
    if (entry.contains("skipped")) manifest.skipped[id] = entry["skipped"];
    for (const int launches : entry.value("launches", std::vector<int>{})) {
      support::require_within(launches, 1, support::max_launches);
      manifest.raised_launches[id].push_back(launches);
    }
    manifest.cases.push_back(case_from_json(entry));
  }
  if (!manifest.imported_by.empty()) use_our_names(manifest);
  return manifest;
}

std::string to_json(const LaunchOrder& order) {
  support::Json json{{"round", order.round}, {"ranks", order.ranks}, {"cases", order.cases}};
  for (const auto& [name, value, variables] : order.settings) {
    json["settings"].push_back({{"name", name}, {"value", value}, {"variables", variables}});
  }
  if (order.soak_ns > 0) json["soak_ns"] = order.soak_ns;
  if (order.time_per_case_ns > 0) json["time_per_case_ns"] = order.time_per_case_ns;
  if (!order.gpu_library.empty()) json["gpu_library"] = order.gpu_library;
  if (!order.helpers.is_empty())
    json["aside"] = {order.helpers.role, order.helpers.ranks_per_node, order.helpers.nodes};
  if (!order.avoided.empty()) json["avoided"] = order.avoided;
  for (const auto& [forecast_ns, best_ns, may_skip, is_checked] : order.advice) {
    json["advice"].push_back({std::ceil(forecast_ns), std::ceil(best_ns), may_skip, is_checked});
  }
  if (!order.job_id.empty()) json["job"] = {{"id", order.job_id}, {"node_list", order.job_nodes}};
  return support::to_text(json);
}

LaunchOrder parse_order(const std::string& text) {
  const support::Json json = support::Json::parse(text);
  LaunchOrder order{.round = json.at("round"),
                    .ranks = json.at("ranks"),
                    .cases = json.at("cases"),
                    .time_per_case_ns = json.value("time_per_case_ns", std::int64_t{0}),
                    .avoided = json.value("avoided", std::vector<std::string>{}),
                    .gpu_library = json.value("gpu_library", "")};
  if (const auto it = json.find("aside"); it != json.end())
    order.helpers = {it->at(0), it->at(1), it->at(2)};
  for (const support::Json& it : json.value("advice", support::Json::array())) {
    order.advice.push_back({it.at(0), it.at(1), it.at(2), it.at(3)});
  }
  order.advice.resize(order.cases.size());
  if (const auto job = json.find("job"); job != json.end()) {
    order.job_id = job->at("id");
    order.job_nodes = job->at("node_list");
  }
  for (const support::Json& setting : json.value("settings", support::Json::array())) {
    order.settings.push_back({setting.at("name"), setting.at("value"), setting.at("variables")});
  }
  order.soak_ns = json.value("soak_ns", std::int64_t{0});
  return order;
}

}  // namespace collscope::results
