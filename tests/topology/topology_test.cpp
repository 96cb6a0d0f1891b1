#include "topology/topology.hpp"

#include "support.hpp"

namespace collscope::topology {
namespace {

Topology topology_in(const std::string& text) {
  return parse_topology(text, "file");
}

TEST(Topology, EverySourceDescribesTheSameMachine) {
  const std::map<std::string, Path> expected{
      {"n01", {"s0"}}, {"n02", {"s0"}}, {"n03", {"s1"}}, {"n05", {"s1"}}};
  for (const char* text : {
           "# racks\nSwitchName=s0 Nodes=n[01-02]\nswitchname=s1 \\\n nodes=n[03,05] LinkSpeed=1\n"
           "SwitchName=top Switches=s[0-1]\n",
           "SwitchName=s0 Level=0 LinkSpeed=1 Nodes=n[01-02]\nSwitchName=s1 Level=0 Nodes=n03,n05\n"
           "SwitchName=top Level=1 LinkSpeed=1 Nodes=n[01-03,05] Switches=s[0-1]\n",
           "BlockName=s0 Nodes=n[01-02]\nBlockName=s1 Nodes=n[03,05]\nBlockSizes=2\n",
           "SwitchName = s0 Nodes= n01, n02\nSwitchName=s2\nTopologyPlugin=topology/tree\n"
           "SwitchName=s1 Nodes=n03,\\\n n05 \\",
           "```\nBlockName=s0\u00a0Nodes=n[01-02]\nBlockName=s1 Nodes=n[03,05]\n```\n",
           "host group\nn[01-02] s0\nhost group\nn03,n05 s1\n",
           "top.s0.n01\ntop.s0.n02\ntop.s1.n03\ntop.s1.n05\n",
           "0: top.s0.n01\n1: top.s0.n02\n2: top.s1.n03\n3: top.s1.n05\n",
           "n[01-02] s0\nn03,n05 s1\n",
           "group,host\ns0,n01\ns0,n02\ns1,n03\ns1,n05\n",
           "host;group\nn01;s0\nn02;s0\nn[03,05];s1\n",
       }) {
    EXPECT_EQ(topology_in(text).paths, expected) << text;
  }
}

TEST(Topology, LeavesThatShareSpinesAreOneDragonflyPlusGroup) {
  const Topology topology = topology_in(
      "SwitchName=l0 Nodes=n0\nSwitchName=l1 Nodes=n1\nSwitchName=l2 Nodes=n2\n"
      "SwitchName=a0 Switches=l[0-1]\nSwitchName=a1 Switches=l[0-1]\nSwitchName=b0 Switches=l2\n"
      "SwitchName=top Switches=a[0-1],b0\n");
  EXPECT_THAT(topology.path_of("n0", 0), ElementsAre("a0", "l0"));
  EXPECT_THAT(topology.path_of("n1.example.org", 0), ElementsAre("a0", "l1"));
  EXPECT_THAT(topology.path_of("n2", 0), ElementsAre("b0", "l2"));
}

TEST(Topology, WhatIsLeftOutOrJoinedIsNoted) {
  EXPECT_THAT(topology_in("BlockName=a Nodes=n1\nBlockSizes=1\n").notes, ElementsAre());
  EXPECT_THAT(topology_in("$ scontrol show topology\n"
                          "BlockName=a BlockIndex=0 Nodes=n[1-2] BlockSize=2\n"
                          "BlockName=b BlockIndex=1 Nodes=n[2-3] BlockSize=2\n"
                          "AggregatedBlock=a,b BlockIndex=2 Nodes=n[1-3] BlockSize=4\n")
                  .notes,
              ElementsAre("used 2 of 4 lines", HasSubstr("file:1"), HasSubstr("file:4"),
                          HasSubstr("a and b, which share n2")));
  EXPECT_THAT(topology_in("Our cluster\nhost group\nn1 a\n").notes, ElementsAre(HasSubstr("Our")));
}

TEST(Topology, AJobLiesInOneRing) {
  const Topology rings = topology_in("RingName=a Nodes=n[1-4]\nRingName=b Nodes=n7,n6,n5\n");
  EXPECT_THAT(rings.sides_around({"n5", "n6"}), ElementsAre(3));
  EXPECT_THAT(rings.path_of("n5", 0), ElementsAre("2"));
  EXPECT_THAT(rejection([&] {
                rings.sides_around({"n4", "n5"});
              }),
              HasSubstr("n4 is in a and n5 is in b"));
}

TEST(Topology, ShapesAreFilledInOrder) {
  EXPECT_THAT(parse_topology_shape("Dragonfly+:2x3").path_of("", 7), ElementsAre("1", "3"));
  EXPECT_THAT(parse_topology_shape("fat-tree:4").path_of("", 9), ElementsAre("2"));
  EXPECT_THAT(parse_topology_shape("torus:4x2").path_of("", 6), ElementsAre("2", "1"));
  EXPECT_THAT(topology_in("torus:4x2\nn7 3 1\n").path_of("n7", 0), ElementsAre("3", "1"));
}

TEST(Topology, MistakesAreNamed) {
  for (const auto& [text, message] : std::map<std::string, std::string>{
           {"", "places no host"},
           {"n1 a\nn1 b\n", "file:2: n1 is in two places"},
           {"SwitchName=a Node=n1\n", "unknown key node="},
           {"SwitchName=a Nodes=n1\nSwichName=b Nodes=n2\n", "file:2: it has no SwitchName="},
           {"SwitchName=a,Nodes=n1\n", "has two keys"},
           {"SwitchName=a Nodes=n1 n2\n", "\"n2\" belongs to no key"},
           {"SwitchName=a Nodes=n1 SwitchName=b Nodes=n2\n", "SwitchName= is given twice"},
           {"SwitchName=a Nodes=n1 Switches=b\n", "both nodes and switches"},
           {"SwitchName=a Nodes=n1\nInclude more.conf\n", "file:2: Include is not followed"},
           {"SwitchName=a Nodes=n1\nBlockName=b Nodes=n1\n", "only one kind"},
           {"TorusName=t Dims=2x1x1 Nodes=n[1-2]\n", "the topology.yaml"},
           {"n1\n", "expected hosts and their group"},
           {"torus:2x2\nn1 0\n", "2 coordinates"},
           {"SwitchName=a Switches=b\n", "switch b is used but not described"},
           {"SwitchName=a Switches=b\nSwitchName=b Switches=a\n", "lies above itself"},
           {"SwitchName=a Nodes=n1\nSwitchName=a Nodes=n2\n", "appears twice"}}) {
    const std::string& file = text;
    EXPECT_THAT(rejection([&] { topology_in(file); }), HasSubstr(message));
  }
  EXPECT_THAT(rejection([] { topology_in("n1 a\n").path_of("n9", 0); }),
              HasSubstr("n9 is missing"));
  EXPECT_THAT(rejection([] { parse_topology_shape("torus:2x2").path_of("", 4); }),
              HasSubstr("too few"));
}

}  // namespace
}  // namespace collscope::topology
