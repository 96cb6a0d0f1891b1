#include "support.hpp"
#include "topology/network.hpp"

namespace collscope::topology {
namespace {

class SlurmYaml : public testing::Test {
 protected:
  void SetUp() override {
    if (refusal_of("- topology: a\n").find("without yaml-cpp") != std::string::npos) {
      GTEST_SKIP() << "this build has no yaml-cpp";
    }
  }
  static std::string refusal_of(const std::string& text, const std::string& name = "") {
    return rejection([&] { parse_topology(text, "f", name); });
  }
  static std::string every_kind() {
    return support::read_file(fs::path(COLLSCOPE_FUZZ_INPUTS) / "hosts/seed-yaml").value();
  }
};

TEST_F(SlurmYaml, TheDefaultIsTakenAndNamed) {
  const Topology tree = parse_topology(every_kind(), "f");
  const std::map<std::string, Path> expected{
      {"n1", {"s0"}}, {"n2", {"s0"}}, {"n3", {"s1"}}, {"n4", {"s1"}}};
  EXPECT_EQ(tree.paths, expected);
  EXPECT_THAT(tree.notes, ElementsAre(AllOf(HasSubstr("took fabric"), HasSubstr("f:NAME"))));
}

TEST_F(SlurmYaml, ANameChoosesBlocksARingOrATorus) {
  const Topology blocks = parse_topology(every_kind(), "f", "racks");
  EXPECT_THAT(blocks.path_of("n2", 0), ElementsAre("b0"));
  EXPECT_THAT(blocks.notes, testing::Contains(AllOf(HasSubstr("larger"), HasSubstr("f:13"))));
  const auto placed = [](const char* name, std::vector<std::string> hosts) {
    return place_ranks(Placement::blocked(2, 1), std::move(hosts),
                       parse_topology(every_kind(), "f", name));
  };
  EXPECT_THAT(placed("loop", {"n4", "n2"}).torus_sides, ElementsAre(4));
  EXPECT_THAT(placed("loop", {"n4", "n2"}).positions, ElementsAre(3, 1));
  EXPECT_THAT(placed("mesh", {"n1", "n2"}).torus_sides, ElementsAre(2, 2, 1));
  EXPECT_THAT(placed("mesh", {"n1", "n2"}).positions, ElementsAre(2, 3));
  EXPECT_THAT(refusal_of(every_kind(), "none"), AllOf(HasSubstr("f:27"), HasSubstr("is flat")));
  EXPECT_THAT(refusal_of(every_kind(), "rack"), HasSubstr("racks"));
  EXPECT_THAT(refusal_of("n1 a\n", "racks"), HasSubstr("no named topologies"));
}

TEST_F(SlurmYaml, AMisspeltKeyIsReported) {
  const Topology topology = parse_topology(
      "- topology: a\n  block:\n    blocks:\n    - {block: b0, nodes: n1}\n"
      "    - {block: b1, node: n2}\n",
      "f");
  EXPECT_THAT(topology.notes, testing::Contains(AllOf(HasSubstr("key node"), HasSubstr("f:5"))));
}

TEST_F(SlurmYaml, WhatIsAmbiguousOrWrongIsRefusedWithItsLine) {
  const std::string tree = "- topology: a\n  tree:\n    switches:\n    - switch: s\n";
  const std::string torus =
      "- topology: a\n  torus3d:\n    toruses:\n    - name: t\n      dims: {x: 2, y: 1, z: 1}\n";
  const std::string region = "      - {dims: {x: 1, y: 1, z: 1}, ";
  const std::map<std::string, std::string> refusals{
      {tree + "- topology: b\n", "f:5: there are several topologies"},
      {tree + "- topology: a\n", "f:5: a appears twice"},
      {tree + "  flat: true\n", "f:1: a topology needs exactly one"},
      {tree + "  cluster_default: maybe\n", "f:5: cluster_default must be true or false"},
      {tree + "      nodes: n1\n      nodes: n2\n", "f:6: nodes is given twice"},
      {tree + "      nodes: [n1]\n", "f:5: nodes must be one host list"},
      {tree + "      children: t\n", "f:4: switch t is used but not described"},
      {tree + "    - nodes: n1\n", "f:5: the entry has no name"},
      {tree + "     nodes: n1\n", "f:5: it cannot be read as YAML"},
      {tree + "---\n" + tree, "f:5: it cannot be read as YAML: the list of topologies ends"},
      {"topology: a\n", "f:1: expected a list"},
      {torus + "      nodes: n[1-3]\n", "f:4: dims of 2x1x1 need 2 nodes, and there are 3"},
      {torus + "      regions:\n" + region + "anchor: {x: 2}, nodes: n1}\n", "reaches outside"},
      {torus + "      nodes: n[1-2]\n      regions:\n" + region + "nodes: n3}\n", "overlap"}};
  for (const auto& [text, message] : refusals) {
    EXPECT_THAT(refusal_of(text), HasSubstr(message)) << text;
  }
}

}  // namespace
}  // namespace collscope::topology
