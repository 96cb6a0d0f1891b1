#include "workload/workload.hpp"

#include <sstream>

#include "support.hpp"

namespace collscope::workload {
namespace {

Workload workload_from(const std::string& text) {
  Workload workload;
  Events events;
  std::istringstream in(text);
  workload.header = read_workload(
      in, [&](const RankSection& /*section*/, const Event& event) { events.push_back(event); },
      [&](const RankSection& section, bool has_ended) {
        if (has_ended) workload.ranks.push_back({section, std::make_shared<Events>(events)});
        events.clear();
      });
  return workload;
}

std::string text_of(const Workload& workload) {
  std::ostringstream out;
  write_workload(out, workload);
  return out.str();
}

TEST(WorkloadFile, SurvivesARoundTrip) {
  const std::vector<int> members{0, 2, 4, 5, 3, 1};
  const auto events = std::make_shared<Events>(Events{
      {Collective::reduce, 0, 4096, Datatype::float64, Op::max, 3, true, false, false, -1, 10, 20},
      {.collective = Collective::bcast, .op = std::nullopt, .is_message = true},
      {.awaited = 0, .gap_ns = 30}});
  Workload written{{"name", "record", "MPICH", 6, 2, {"a note"}}};
  for (int rank = 0; rank < 6; ++rank) {
    written.ranks.push_back({{rank, rank / 3, 7, {{members, 2, "group"}}}, events});
  }
  const Workload read = workload_from(text_of(written));
  EXPECT_EQ(text_of(read), text_of(written));
  EXPECT_EQ(read.header.steps, 2);
  const auto& [section, last] = read.ranks.at(5);
  EXPECT_EQ(section.node, 1);
  EXPECT_EQ(section.tail_ns, 7);
  EXPECT_EQ(section.groups.at(0).members, members);
  const Event& call = last->at(0);
  EXPECT_EQ(
      std::tie(call.bytes, call.datatype, call.op, call.root, call.in_place, call.is_blocking),
      std::tuple(4096, Datatype::float64, Op::max, 3, true, false));
  EXPECT_FALSE(last->at(1).op);
  EXPECT_TRUE(last->at(1).is_message);
  EXPECT_EQ(last->at(2).awaited, 0);
}

TEST(WorkloadFile, AMistakeIsNamedWithItsLine) {
  const std::string header = header_line({"", "", "", 2});
  const std::string rank = header + rank_line({0});
  const std::string group = rank + group_line({{0, 1}});
  const std::vector<std::pair<std::string, const char*>> mistakes{
      {"{}", "line 1: this is no workload"},
      {header + event_line({}), "line 2: a rank's line must come first"},
      {header + rank_line({1}), "line 2: rank 0 should come here"},
      {rank + event_line({}), "line 3: the rank has no group yet"},
      {rank + group_line({{1}}), "line 3: a rank must be in each of its groups"},
      {group + event_line({.group = 1}), "line 4: group is 1"},
      {group + event_line({.bytes = -1}), "line 4: bytes is -1"},
      {group + event_line({.root = 2}), "line 4: root is 2"},
      {group + event_line({.awaited = 0}), "line 4: wait is 0"},
      {group + event_line({Collective::put}), "line 4: a workload holds collectives"},
      {group + R"({"call":"bca)", "line 4: it is cut short or damaged"},
      {group, "line 3: the closing line is missing"},
      {group + closing_line(), "line 4: the header has 2 ranks, and the file describes 1"},
      {group + rank_line({1}) + closing_line() + header, "line 6: there is more after"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(rejection([&] { workload_from(mistake.first); }), HasSubstr(mistake.second));
  }
}

TEST(Workload, ATuningReachesOnlyWhatThePreloadLibraryReplaces) {
  const WorkloadHeader recorded{"", "record", ""};
  EXPECT_TRUE(is_tunable(recorded, {Collective::reduce_scatter}));
  EXPECT_TRUE(is_tunable(recorded, {Collective::reduce_scatter_block}));
  EXPECT_FALSE(is_tunable(recorded, {Collective::allgatherv}));
  EXPECT_FALSE(is_tunable(recorded, {.op = std::nullopt}));
  EXPECT_FALSE(is_tunable(recorded, {.is_message = true}));
  EXPECT_FALSE(is_tunable(recorded, {.is_blocking = false}));
  EXPECT_TRUE(is_tunable({"", "kineto", ""}, {.is_blocking = false}));
}

}  // namespace
}  // namespace collscope::workload
