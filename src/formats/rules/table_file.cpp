// Reads and writes `table.json`.
#include <algorithm>

#include "formats/rules/decision_table.hpp"
#include "model/algorithm_name.hpp"
#include "support/json_file.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::rules {
namespace {

using support::Json;

template <class Enum, class Names>
Enum choice_at(const Json& json, const char* key, const Names& names) {
  return static_cast<Enum>(
      support::parse_choice(json.at(key).get<std::string>(), {names.begin(), names.end()}));
}

template <class Enum, class Names>
const char* name_among(const Names& names, Enum value) {
  return names.at(static_cast<std::size_t>(value));
}

Json gain_to_json(const Gain& gain) {
  Json json{{"speedup", gain.speedup}, {"launches", gain.launches}};
  if (gain.interval) json["interval"] = {gain.interval->low, gain.interval->high};
  if (gain.p_value) json["p_value"] = *gain.p_value;
  return json;
}

Gain gain_from_json(const Json& json) {
  Gain gain{.speedup = json.at("speedup"), .launches = json.at("launches")};
  if (json.contains("interval")) gain.interval = {json["interval"].at(0), json["interval"].at(1)};
  if (json.contains("p_value")) gain.p_value = json["p_value"].get<double>();
  return gain;
}

Json rule_to_json(const Rule& rule) {
  Json json{{"collective", name_of(rule.series.collective)},
            {"ranks", rule.series.ranks},
            {"nodes", rule.series.nodes},
            {"memory", name_of(rule.series.memory)},
            {"from_bytes", rule.from_bytes},
            {"to_bytes", rule.to_bytes == any_size ? Json() : Json(rule.to_bytes)},
            {"algorithm", rule.algorithm},
            {"layer", name_among(layer_names, rule.layer)},
            {"gain", gain_to_json(rule.gain)}};
  if (rule.series.mode != Mode::blocking) json["mode"] = name_of(rule.series.mode);
  if (rule.layer == Layer::library)
    json["obedience"] = name_among(validation_names, rule.validation);
  if (const auto& it = rule.prediction) {
    json["prediction"] = {{"most_ranks", it->most_ranks},
                          {"most_nodes", it->most_nodes},
                          {"from_ranks", it->from_ranks},
                          {"error", it->error},
                          {"spot_checked_ranks", it->spot_checked_ranks}};
  }
  if (rule.measured_bytes) json["measured_bytes"] = *rule.measured_bytes;
  if (rule.is_checked) json["checked"] = true;
  if (!rule.objection.empty()) json["objection"] = rule.objection;
  for (const auto& [bytes, default_ns, tuned_ns, is_fresh] : rule.evidence) {
    json["evidence"].push_back({{"bytes", bytes},
                                {"default_ns", default_ns},
                                {"tuned_ns", tuned_ns},
                                {"fresh", is_fresh}});
  }
  return json;
}

Count whole_number(const Json& json, const char* key, Count least, Count most) {
  const Json& value = json.at(key);
  if (!value.is_number_integer() || value.get<Count>() < least || value.get<Count>() > most) {
    throw InputError(fmt::format("it is damaged: a rule has {} as its {}", value.dump(), key));
  }
  return value;
}

Prediction prediction_from_json(const Json& json, const Series& least) {
  const Count most_nodes = least.nodes == 0 ? 0 : support::max_ranks;
  return {static_cast<int>(whole_number(json, "most_ranks", least.ranks, support::max_ranks)),
          static_cast<int>(whole_number(json, "most_nodes", least.nodes, most_nodes)),
          json.value("from_ranks", std::vector<int>{}), json.value("error", 1.0),
          json.value("spot_checked_ranks", 0)};
}

Rule rule_from_json(const Json& json) {
  Rule rule{{parse_collective(json.at("collective").get<std::string>()),
             static_cast<int>(whole_number(json, "ranks", 1, support::max_ranks)),
             static_cast<int>(whole_number(json, "nodes", 0, support::max_ranks)),
             parse_memory(json.at("memory").get<std::string>()),
             parse_mode(json.value("mode", "blocking"))},
            choice_at<Layer>(json, "layer", layer_names),
            whole_number(json, "from_bytes", 0, any_size),
            any_size,
            json.at("algorithm")};
  if (!json.at("to_bytes").is_null()) {
    rule.to_bytes = whole_number(json, "to_bytes", rule.from_bytes, any_size);
  }
  parse_algorithm_name(rule.algorithm);
  if (!is_mpi_collective(rule.series.collective))
    throw InputError("it is damaged: a rule is for a one-sided or point-to-point operation");
  if (rule.layer == Layer::library && rule.series.mode != Mode::blocking)
    throw InputError("it is damaged: a rule of the library's is not for blocking calls");
  if (json.contains("gain")) rule.gain = gain_from_json(json["gain"]);
  if (json.contains("obedience")) {
    rule.validation = choice_at<RuleValidation>(json, "obedience", validation_names);
  }
  if (json.contains("prediction"))
    rule.prediction = prediction_from_json(json["prediction"], rule.series);
  if (const auto it = json.find("measured_bytes"); it != json.end())
    rule.measured_bytes.emplace(it->at(0), it->at(1));
  rule.is_checked = json.value("checked", false);
  rule.objection = json.value("objection", "");
  for (const Json& it : json.value("evidence", Json::array())) {
    rule.evidence.push_back(
        {it.at("bytes"), it.at("default_ns"), it.at("tuned_ns"), it.at("fresh")});
  }
  return rule;
}

void sort_and_check(std::vector<Rule>& rules) {
  sort_rules(rules);
  for (auto a = rules.begin(); a != rules.end(); ++a) {
    for (auto b = a + 1; b != rules.end() && b->series.collective == a->series.collective &&
                         a->covers_ranks(b->series.ranks);
         ++b) {
      if (a->layer == b->layer && a->series.memory == b->series.memory &&
          a->series.mode == b->series.mode && a->series.nodes <= b->most_nodes() &&
          b->series.nodes <= a->most_nodes() && a->from_bytes <= b->to_bytes &&
          b->from_bytes <= a->to_bytes) {
        throw InputError(fmt::format("it is damaged: two rules for {} on {} overlap",
                                     name_of(b->series.collective),
                                     support::plural(b->series.ranks, "rank")));
      }
    }
  }
}

// A damaged name must not reach the application's environment.
void check_names(const DecisionTable& table) {
  constexpr std::array prefixes{"OMPI_MCA_", "MPIR_CVAR_", "MPICH_", "I_MPI_",
                                "UCX_",      "FI_",        "NCCL_",  "COLLSCOPE_"};
  for (const auto* variables : {&table.variables, &table.file_variables}) {
    for (const auto& [name, value] : *variables) {
      const std::string_view text = name;
      if (std::ranges::none_of(prefixes, [&](const char* it) { return text.starts_with(it); })) {
        throw InputError(fmt::format("it sets {}, which is no library's variable", name));
      }
    }
  }
  for (const auto& [name, file] : table.file_variables) {
    if (!table.checksums.contains(file) || file.find('/') != std::string::npos) {
      throw InputError(fmt::format("it is damaged: {} is not among its files", file));
    }
  }
}

}  // namespace

std::string to_json(const DecisionTable& table) {
  Json json{
      {"format", table_format_version},  {"name", table.name},
      {"created", table.created},        {"library", table.library},
      {"family", name_of(table.family)}, {"standing", name_among(standing_names, table.standing)},
      {"margin", table.margin},          {"settings", Json::object()}};
  for (const auto& [name, value] : table.settings) json["settings"][name] = value;
  if (table.commutative) json["commutative"] = true;
  if (table.settings_gain) json["settings_gain"] = gain_to_json(*table.settings_gain);
  json.update({{"variables", table.variables},
               {"file_variables", table.file_variables},
               {"checksums", table.checksums},
               {"notes", table.notes},
               {"rules", Json::array()},
               {"rejected", Json::array()}});
  for (const Rule& rule : table.rules) json["rules"].push_back(rule_to_json(rule));
  for (const Rule& rule : table.rejected) json["rejected"].push_back(rule_to_json(rule));
  return support::to_text(json, 1);
}

DecisionTable parse_decision_table(const std::string& text) {
  support::require_shallow(text);
  const Json json = Json::parse(text, nullptr, true, true);
  support::require_format(json.at("format"), table_format_version);
  DecisionTable table{json.value("name", ""),
                      json.value("created", ""),
                      json.at("library"),
                      choice_at<LibraryFamily>(json, "family", family_names),
                      choice_at<Standing>(json, "standing", standing_names),
                      json.value("margin", 0.0)};
  const Json settings = json.value("settings", Json::object());
  for (const auto& [name, value] : settings.items()) table.settings.emplace_back(name, value);
  if (json.contains("settings_gain")) table.settings_gain = gain_from_json(json["settings_gain"]);
  table.commutative = json.value("commutative", false);
  table.variables = json.value("variables", table.variables);
  table.file_variables = json.value("file_variables", table.file_variables);
  table.checksums = json.value("checksums", table.checksums);
  table.notes = json.value("notes", table.notes);
  for (const Json& it : json.at("rules")) table.rules.push_back(rule_from_json(it));
  for (const Json& it : json.value("rejected", Json::array())) {
    table.rejected.push_back(rule_from_json(it));
  }
  sort_and_check(table.rules);
  check_names(table);
  return table;
}

fs::path tuning_directory(const fs::path& given) {
  std::error_code ignored;
  const fs::path path = fs::absolute(given).lexically_normal();
  if (fs::is_regular_file(path, ignored)) return path.parent_path();
  return fs::is_directory(path / "tuning", ignored) ? path / "tuning" : path;
}

DecisionTable read_decision_table(const fs::path& directory) {
  if (std::error_code unreadable; !fs::exists(directory / "table.json", unreadable)) {
    throw InputError(fmt::format("cannot read {}; give the --out directory of `collscope tune`",
                                 (directory / "table.json").string()));
  }
  DecisionTable table = support::read_json_file(directory / "table.json", parse_decision_table);
  for (const auto& [file, checksum] : table.checksums) {
    const std::optional<std::string> content =
        support::read_file(directory / fs::path(file).filename());
    if (content && checksum_of(*content) == checksum) continue;
    throw InputError(fmt::format("{} is {}", (directory / file).string(),
                                 content ? "not the file that was checked" : "missing"));
  }
  return table;
}

}  // namespace collscope::rules
