#include "config/experiment.hpp"

#include <algorithm>
#include <set>

#include "config/document.hpp"
#include "config/experiment_keys.hpp"
#include "config/patterns.hpp"
#include "config/value.hpp"
#include "support/text.hpp"

namespace collscope::config {
namespace {

std::string unknown_key_advice(const std::string& path) {
  const std::string key = last_part(path);
  const bool in_measure = key != path;
  std::vector<std::string> siblings;
  if (!in_measure) siblings.emplace_back("measure");
  for (const KeyDefinition& known : key_definitions()) {
    const std::string name = last_part(known.path);
    if ((name != known.path) == in_measure) {
      siblings.push_back(name);
    } else if (name == key) {
      return in_measure ? "it belongs at the top level" : "it belongs inside \"measure\"";
    }
  }
  return support::suggest(key, siblings);
}

void read_key(const std::string& path, const Json& value, Experiment& experiment) {
  if (path == "$schema" || path == "version") return;
  if (path == "measure") throw InputError(R"(expected an object, such as {"launches": 6})");
  const auto known = std::ranges::find(key_definitions(), path, &KeyDefinition::path);
  if (known == key_definitions().end()) {
    throw InputError(
        fmt::format("unknown key \"{}\"; {}", last_part(path), unknown_key_advice(path)));
  }
  known->read(value, experiment);
}

void read_document(const Document& document, const Json& object, const std::string& prefix,
                   Experiment& experiment) {
  if (prefix.empty()) document.require_version(experiment_format_version);
  for (const auto& item : object.items()) {
    const std::string path = prefix + normal_key(item.key());
    if (path == "measure" && item.value().is_object()) {
      read_document(document, item.value(), "measure.", experiment);
      continue;
    }
    experiment.places[path] = document.place_of(path);
    support::at_place(experiment.places[path], [&] { read_key(path, item.value(), experiment); });
  }
}

void read_flags(const std::map<std::string, std::string>& flags, Experiment& experiment) {
  // A flag for either way of counting ranks replaces the file's other way.
  if (flags.contains("ranks")) experiment.nodes = experiment.ranks_per_node = {};
  if (flags.contains("nodes") || flags.contains("ranks_per_node")) experiment.ranks.clear();
  for (const auto& [path, text] : flags) {
    const std::string flag = ExperimentKey{path, ""}.flag();
    Document document;
    if ((path == "measure" || path == "settings" || path == "sizes") && text.starts_with('{')) {
      document.root[path] = parse_document(text, flag).root;
    } else {
      document.root[path] = text;
    }
    document.places[path] = flag;
    read_document(document, document.root, "", experiment);
  }
}

// A soak test watches one thing without a break, unless it is told otherwise.
void default_to_soak(Experiment& e) {
  if (!e.places.contains("measure.launches")) e.method.launches = 1;
  if (!e.places.contains("sizes")) e.sizes_bytes = {1 << 20};
  if (!e.places.contains("algorithms")) e.algorithms = {default_algorithm};
  const bool has_gpus = std::ranges::count(e.values(&Call::memory), Memory::device) > 0;
  if (!e.places.contains("algorithms") && has_gpus) e.algorithms.emplace_back("nccl/default");
}

void check_combinations(const Experiment& e) {
  if (e.method.duration_ns > 0 && e.method.iterations > 0) {
    throw InputError(fmt::format("{}: give either a duration or a number of iterations",
                                 e.place_of("measure.duration")));
  }
  if (!e.ranks.empty() && !(e.nodes.empty() && e.ranks_per_node.empty())) {
    throw InputError(
        fmt::format("{}: give either ranks, or nodes and ranks_per_node", e.place_of("ranks")));
  }
  if (e.method.cache != Cache::hot && e.method.is_batched()) {
    throw InputError(
        fmt::format("{}: only the first call of a batch would be {}; use barrier or window sync",
                    e.place_of("measure.cache"), name_of(e.method.cache)));
  }
  if (e.method.skew.delay_ns > 0 && e.method.is_batched()) {
    throw InputError(fmt::format(
        "{}: only the first call of a batch would be skewed; use barrier or window sync",
        e.place_of("measure.skew")));
  }
  if (e.method.sync == Sync::nccl_tests && e.values(&Call::memory) != std::vector{Memory::device}) {
    throw InputError(
        fmt::format("{}: nccl-tests times GPUs alone; give --memory device, or --sync batch",
                    e.place_of("measure.sync")));
  }
  if (std::ranges::none_of(e.collectives, reduces)) return;
  for (const Datatype datatype : e.values(&Call::datatype)) {
    for (const Op op : e.values(&Call::op)) {
      if (is_defined_on(op, datatype)) continue;
      throw InputError(
          fmt::format("{}: {} is bitwise and not defined on {}; did you mean an integer datatype, "
                      "such as int32?",
                      e.place_of("ops"), name_of(op), name_of(datatype)));
    }
  }
}

Experiment experiment_in(const Document& document) {
  Experiment experiment;
  read_document(document, document.root, "", experiment);
  check_combinations(experiment);
  return experiment;
}

// An MSCCL program is for one collective, rank count and root. They stand where none is given.
void follow_programs(Experiment& e) {
  std::set<Collective> collectives;
  std::set<int> ranks;
  std::set<int> roots;
  for (const RegisteredAlgorithm* entry : programs_named(e.algorithms, e.directory)) {
    const Collective collective = entry->algorithm.collective;
    if (e.places.contains("collectives") && std::ranges::count(e.collectives, collective) == 0)
      continue;
    collectives.insert(collective);
    ranks.insert(entry->program.value().ranks);
    roots.insert(entry->program.value().root);
  }
  if (collectives.empty()) return;
  if (e.places.try_emplace("collectives", "the programs").second)
    e.collectives.assign(collectives.begin(), collectives.end());
  if (e.ranks.empty() && e.nodes.empty() && e.ranks_per_node.empty())
    e.ranks.assign(ranks.begin(), ranks.end());
  if (e.places.contains("roots")) return;
  for (const int root : roots) e.axis_values[&axis_of(&Call::root)].push_back({.root = root});
}

// Takes the marks of code and links out of Markdown, and leaves a link's text.
std::string without_markdown(std::string text) {
  for (auto at = text.find("]("); at != std::string::npos; at = text.find("]("))
    text.erase(at, text.find(')', at) + 1 - at);
  std::erase_if(text, [](char c) { return c == '`' || c == '['; });
  return text;
}

}  // namespace

const std::vector<Call>& Experiment::values(const Axis& axis) const {
  static const std::vector<Call> only_default(1);
  const auto given = axis_values.find(&axis);
  return given == axis_values.end() ? only_default : given->second;
}

void Experiment::fix(const Axis& axis, const Call& call) {
  Call value;
  axis.field.copy(call, value);
  axis_values[&axis] = {value};
}

std::string last_part(const std::string& path) {
  return path.substr(path.rfind('.') + 1);
}

std::string ExperimentKey::flag() const {
  std::string name = last_part(path);
  std::ranges::replace(name, '_', '-');
  return "--" + name;
}

bool ExperimentKey::is_switch() const {
  const auto known = std::ranges::find(key_definitions(), path, &KeyDefinition::path);
  return known != key_definitions().end() && known->type.starts_with("boolean");
}

std::vector<ExperimentKey> experiment_keys() {
  std::vector<ExperimentKey> keys;
  for (const KeyDefinition& key : key_definitions()) {
    keys.push_back({key.path, without_markdown(fmt::format(
                                  "{} Default: {}.", first_sentence(key.help), key.default_text))});
  }
  keys.push_back({"measure", R"(All measurement keys as one object, such as '{"launches": 10}'.)"});
  return keys;
}

Experiment read_experiment(const std::optional<fs::path>& file,
                           const std::map<std::string, std::string>& flags) {
  Experiment experiment;
  if (file) {
    experiment.name = file->stem().string();
    experiment.directory = file->parent_path();
    const Document document = load_document(*file);
    read_document(document, document.root, "", experiment);
  }
  read_flags(flags, experiment);
  follow_programs(experiment);
  if (experiment.method.duration_ns > 0) default_to_soak(experiment);
  if (!experiment.places.contains("algorithms") &&
      std::ranges::any_of(experiment.collectives, is_one_sided)) {
    experiment.algorithms.emplace_back("rma/*");
  }
  check_combinations(experiment);
  return experiment;
}

Experiment parse_experiment(const std::string& json, const std::string& source) {
  return experiment_in(parse_document(json, source));
}

Experiment parse_experiment(const Json& json, const std::string& source) {
  if (!json.is_object()) throw InputError(source + " is damaged: its experiment is no object");
  return support::at_place(source, [&] { return experiment_in({json, {}}); });
}

Json to_json(const Experiment& experiment) {
  Json json{{"version", experiment_format_version}};
  for (const KeyDefinition& key : key_definitions()) {
    const Json value = key.write(experiment);
    const std::string name = last_part(key.path);
    if (!value.is_null()) (name == key.path ? json : json["measure"])[name] = value;
  }
  return json;
}

}  // namespace collscope::config
