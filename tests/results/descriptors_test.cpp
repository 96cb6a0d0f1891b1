// What holds for every axis, and so for a new one without a test of its own.
#include "config/experiment.hpp"
#include "results/columns.hpp"
#include "support.hpp"

namespace collscope::results {
namespace {

// A value other than the default, as a flag gives it.
std::string other_value_of(const Axis& axis) {
  const std::map<std::string_view, std::string> texts{
      {"pattern", "skewed"}, {"groups", "2:alone"}, {"background", "quiet"}};
  const AxisValue usual = axis.default_value();
  if (const bool* flag = std::get_if<bool>(&usual)) return *flag ? "false" : "true";
  if (const int* number = std::get_if<int>(&usual)) return std::to_string(*number + 1);
  for (const std::string& choice : axis.choices) {
    if (choice != to_string(usual)) return choice;
  }
  return texts.contains(axis.name) ? texts.at(axis.name) : "";
}

// A call to which the axis applies, with its value from the experiment.
Call call_with_value(const Axis& axis, const config::Experiment& experiment) {
  Call call{.ranks = 4, .count = 8, .mode = Mode::persistent};
  for (const Collective collective : all_collectives) {
    call.collective = collective;
    if (axis.applies(call)) break;
  }
  axis.field.copy(experiment.values(axis).front(), call);
  return call;
}

TEST(Descriptors, EveryAxisGoesFromItsFlagToTheManifestTheSummaryAndTheDescription) {
  for (const Axis& axis : call_axes()) {
    SCOPED_TRACE(axis.key);
    const std::string text = other_value_of(axis);
    if (text.empty()) continue;
    const config::Experiment experiment =
        config::read_experiment({}, {{std::string(axis.key), text}});
    EXPECT_EQ(config::parse_experiment(to_json(experiment), "").values(axis),
              experiment.values(axis));
    const Call call = call_with_value(axis, experiment);
    EXPECT_EQ(to_string(axis.field.get(call)), text);

    const Manifest manifest{"",           "", 1, "", to_json(experiment), support::Json::object(),
                            {{call, "a"}}};
    EXPECT_EQ(parse_manifest(to_json(manifest)).cases, manifest.cases);

    Call usual = call;
    axis.field.copy(Call{}, usual);
    EXPECT_NE(case_cells({{call, "a"}}), case_cells({{usual, "a"}}));
    EXPECT_NE(describe(call), describe(usual));
  }
}

TEST(Descriptors, ADescriptionLeavesOutDefaultsAndWhatDoesNotApply) {
  EXPECT_EQ(describe_data({}), ", float32 sum");
  EXPECT_EQ(describe_data({.collective = Collective::barrier, .memory = Memory::device}), "");
  EXPECT_EQ(describe_data({.collective = Collective::gather,
                           .in_place = true,
                           .stride = 2,
                           .mode = Mode::nonblocking,
                           .progress_calls = 1}),
            ", float32, root 0, stride 2, in place, nonblocking with 1 progress call");
}

TEST(Descriptors, AManifestWithANumberBelowItsAxisIsDamaged) {
  const Manifest manifest{
      "", "", 1, "", support::Json::object(), support::Json::object(), {{{.stride = 0}, "a"}}};
  EXPECT_THAT(rejection([&] { parse_manifest(to_json(manifest)); }), HasSubstr("damaged"));
}

TEST(Descriptors, NoTwoColumnsShareAName) {
  for (const SummaryColumn& column : summary_columns())
    EXPECT_EQ(std::ranges::count(summary_columns(), column.name, &SummaryColumn::name), 1);
}

}  // namespace
}  // namespace collscope::results
