// Generates what follows from the descriptors of keys, axes and columns, and compares it with the
// files in the source tree. With COLLSCOPE_UPDATE_DOCS set, it rewrites those files instead.
#include <cstdlib>
#include <regex>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "config/experiment_keys.hpp"
#include "results/columns.hpp"
#include "support.hpp"

namespace collscope {
namespace {

// The generated part of a file lies between the last of `starts`, found in turn, and `end`.
void expect_generated(const char* file, std::initializer_list<std::string> starts, const char* end,
                      const std::string& generated) {
  const fs::path path = fs::path(COLLSCOPE_SOURCE_DIR) / file;
  std::string text = support::read_file(path).value();
  std::size_t from = 0;
  for (const std::string& start : starts) {
    from = text.find(start, from);
    ASSERT_NE(from, std::string::npos) << file << " lacks " << start;
    from += start.size();
  }
  const std::size_t to = text.find(end, from);
  ASSERT_NE(to, std::string::npos) << file << " lacks " << end;
  if (text.substr(from, to - from) == generated) return;
  if (std::getenv("COLLSCOPE_UPDATE_DOCS") != nullptr)
    return support::replace_file(path, text.replace(from, to - from, generated));
  EXPECT_EQ(text.substr(from, to - from), generated)
      << file << " is stale; run: COLLSCOPE_UPDATE_DOCS=1 build/tests/unit_tests "
      << "--gtest_filter='GeneratedFiles.*'";
}

std::string section_of_key(const config::KeyDefinition& key) {
  if (key.path.starts_with("measure.")) return "Measurement keys";
  return key.type.ends_with("[]") || key.path == "settings" ? "Axes" : "Keys for the whole run";
}

TEST(GeneratedFiles, TheDocsListEveryKey) {
  std::map<std::string, std::string> tables;
  for (const config::KeyDefinition& key : config::key_definitions()) {
    std::string default_text = key.default_text;
    default_text[0] = static_cast<char>(std::toupper(default_text[0]));
    tables[section_of_key(key)] +=
        fmt::format("\n| `{}` | {} | {} |", key.path, default_text, key.help);
  }
  for (const auto& [section, rows] : tables)
    expect_generated("docs/experiments.md", {"### " + section, "| --- | --- | --- |"}, "\n\n",
                     rows);
}

TEST(GeneratedFiles, TheDocsListEveryColumn) {
  std::vector<std::pair<std::string, std::string>> names_and_help;
  for (const results::SummaryColumn& column : results::summary_columns()) {
    if (column.help.empty()) {
      names_and_help.back().first += "`, `" + column.name;
    } else {
      names_and_help.emplace_back(column.name, column.help);
    }
  }
  std::string rows;
  for (const auto& [names, help] : names_and_help)
    rows += fmt::format("\n| `{}` | {} |", names, help);
  expect_generated("docs/results.md", {"## summary.csv", "| --- | --- |"}, "\n\n", rows);
}

support::Json schema_of_one_value(const config::KeyDefinition& key) {
  if (!key.choices.empty()) return {{"enum", key.choices}};
  const auto axis = std::ranges::find(call_axes(), key.path, &Axis::key);
  if (axis == call_axes().end() || key.type != "string[]")
    return {{"$ref", "#/$defs/" + key.type.substr(0, key.type.find('['))}};
  support::Json schema{{"type", "string"}, {"pattern", axis->pattern}};
  // An axis whose default reads as a number, as `groups` does, may be given as one.
  if (std::isdigit(to_string(axis->default_value())[0]) != 0)
    schema.update({{"type", support::Json::array({"integer", "string"})}, {"minimum", 1}});
  return schema;
}

support::Json schema_of_key(const config::KeyDefinition& key) {
  const std::string help = fmt::format("{} Default: {}.", key.help, key.default_text);
  support::Json schema{
      {"description", std::regex_replace(help, std::regex(R"(\]\(.*?\)|[\[`])"), "")}};
  // The default name is that of the file, which a schema cannot say.
  if (const support::Json value = key.write(config::Experiment{});
      !value.is_null() && key.path != "name")
    schema["default"] = value;
  const support::Json one = schema_of_one_value(key);
  if (key.type.ends_with("[]")) {
    schema["anyOf"] = support::Json::array({one, {{"$ref", "#/$defs/list"}, {"items", one}}});
  } else {
    schema.update(one);
  }
  return schema;
}

TEST(GeneratedFiles, TheSchemaHasEveryKey) {
  std::vector<std::string> top_level;
  std::vector<std::string> in_measure;
  for (const config::KeyDefinition& key : config::key_definitions()) {
    (key.path.starts_with("measure.") ? in_measure : top_level)
        .push_back(
            fmt::format("\"{}\": {}", config::last_part(key.path), schema_of_key(key).dump()));
  }
  const char* file = "configs/schema/experiment.schema.json";
  expect_generated(file, {"\"version\"", "\n    "}, ",\n    \"measure\"",
                   fmt::format("{}", fmt::join(top_level, ",\n    ")));
  expect_generated(file, {"\n    \"measure\"", "\"properties\": {\n        "}, "\n      }\n",
                   fmt::format("{}", fmt::join(in_measure, ",\n        ")));
}

TEST(GeneratedFiles, ThePythonPackageKnowsEveryColumnAndAxis) {
  support::Json lists;
  for (const results::SummaryColumn& column : results::summary_columns()) {
    lists["columns"].push_back(column.name);
    if (std::holds_alternative<std::string>(column.type)) lists["text"].push_back(column.name);
    if (!column.may_be_empty) continue;
    if (std::holds_alternative<std::int64_t>(column.type))
      lists["optional_integer"].push_back(column.name);
    if (std::holds_alternative<bool>(column.type)) lists["optional_boolean"].push_back(column.name);
  }
  // The titles and file names of figures have the axes in this order, less those at their defaults.
  for (const Axis* axis :
       axes_starting_with({"datatype", "op", "root", "in_place", "pattern", "memory", "stride",
                           "groups", "progress_calls", "background", "mode"})) {
    lists["axes"].push_back(axis->name);
    if (axis->spelt == Axis::Spelt::everywhere) continue;
    std::visit([&](const auto& value) { lists["unsaid"][std::string(axis->name)] = value; },
               axis->default_value());
  }
  std::vector<std::string> lines;
  for (const auto& item : lists.items())
    lines.push_back(fmt::format("\n  \"{}\": {}", item.key(), item.value().dump()));
  expect_generated("plot/collscope/data/columns.json", {"{"}, "\n}",
                   fmt::format("{}", fmt::join(lines, ",")));
}

}  // namespace
}  // namespace collscope
