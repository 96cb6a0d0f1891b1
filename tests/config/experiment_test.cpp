#include "config/experiment.hpp"

#include "support.hpp"

namespace collscope::config {
namespace {

std::string resolved(const std::string& json) {
  return support::to_text(to_json(parse_experiment(json, "e.json")));
}

std::string error_in(const std::string& json) {
  return rejection([&] { resolved(json); });
}

TEST(Experiment, FlagsSayWhatTheFileSays) {
  const std::string from_file = resolved(R"({
    "collectives": ["allreduce", "bcast"], "sizes": {"from": "8 B", "to": "4 KiB", "factor": 8},
    "ranks": [2, 4], "algorithms": ["default", "ref/ring:segment=1K,2K"], "in_place": [false, true],
    "budget": "5 s", "measure": {"launches": 3, "sync": "batch", "precision": 0.05, "seed": 7}})");
  EXPECT_EQ(support::to_text(
                to_json(read_experiment({}, {{"collectives", "allreduce,bcast"},
                                             {"sizes", "8:4K:x8"},
                                             {"ranks", "2,4"},
                                             {"algorithms", "default,ref/ring:segment=1K,2K"},
                                             {"in_place", "false,true"},
                                             {"budget", "5s"},
                                             {"measure", R"({"launches": 9, "seed": 7})"},
                                             {"measure.launches", "3"},
                                             {"measure.sync", "batch"},
                                             {"measure.precision", "5%"}}))),
            from_file);
  EXPECT_EQ(resolved(from_file), from_file);
}

TEST(Experiment, FilesAsPeopleSaveThemReadLikeCleanOnes) {
  const std::string clean =
      R"({"name": "a,]//b", "collectives": ["bcast"], "datatypes": "float64", "ranks": 4})";
  const std::string messy =
      "\xef\xbb\xbf// mine\r\n{\"Name\": \"a,]//b\", \"collectives\": [\"MPI_Bcast\", "
      "\"broadcast\",],\r\n"
      " /* 8 bytes, ] */ \"DataTypes\": \"double\", \"ranks\": \"4\", // last\r\n}";
  EXPECT_EQ(resolved(messy), resolved(clean));
  std::string utf16 = "\xff\xfe";
  for (const char c : clean) utf16 += std::string{c, '\0'};
  EXPECT_EQ(resolved(utf16), resolved(clean));
}

TEST(Experiment, MistakesComeWithTheirPlaceAndASuggestion) {
  EXPECT_EQ(error_in("{\n\"ranks\": 2,\n\"measure\": {\n\"lanches\": 6}}"),
            "e.json:4: measure.lanches: unknown key \"lanches\"; did you mean \"launches\"?");
  EXPECT_THAT(error_in(R"({"launches": 6})"), HasSubstr("belongs inside \"measure\""));
  EXPECT_THAT(error_in(R"({"collectives": "alreduce"})"), HasSubstr("did you mean \"allreduce\"?"));
  EXPECT_THAT(error_in(R"({"sizes": {"form": 8, "to": 9}})"), HasSubstr("did you mean \"from\"?"));
  EXPECT_THAT(error_in("{\n\"ranks\": 2\n\"ops\": \"sum\"}"), HasSubstr("e.json:3:"));
  EXPECT_THAT(error_in("{\"ranks\": 2,\n\"Ranks\": 4}"),
              HasSubstr("e.json:2: the key \"ranks\" appears twice"));
  EXPECT_THAT(error_in(R"({"ops": "bxor"})"), HasSubstr("not defined on float32"));
  EXPECT_THAT(rejection([] {
                read_experiment({}, {{"ranks", "0"}});
              }),
              HasSubstr("--ranks: 0 is out"));
}

TEST(Experiment, WhatCannotBeHonouredIsRefused) {
  for (const char* json :
       {"", "[]", R"({"ranks": []})", R"({"ranks": null})", R"({"ranks": 2.5})",
        R"({"ranks": [[2]]})", R"({"ranks": 2000000})", R"({"ranks": 2, "nodes": 1})",
        R"({"measure": 6})", R"({"version": 2})", R"({"memory": "disk"})",
        R"({"settings": {"transport": []}})", R"({"sizes": 1e999})",
        R"({"measure": {"precision": 0}})", R"({"measure": {"timeout": "0 s"}})"}) {
    EXPECT_THAT(error_in(json), HasSubstr("e.json")) << json;
  }
  EXPECT_THAT(error_in("{\"sizes\":" + std::string(100000, '[')), HasSubstr("limit of 64"));
}

}  // namespace
}  // namespace collscope::config
