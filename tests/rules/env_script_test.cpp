#include "formats/rules/env_script.hpp"

#include "support.hpp"
#include "support/text.hpp"

namespace collscope::rules {
namespace {

void write_scripts(const DecisionTable& table, const LibraryFiles& files,
                   const fs::path& directory) {
  fs::create_directories(directory);
  for (const auto& [name, text] : files.contents) support::replace_file(directory / name, text);
  for (const auto& [name, text] : write_env_scripts(table, files, directory)) {
    support::replace_file(directory / name, text);
  }
}

// Sources env.sh in a shell outside any job, and returns its output followed by NCCL_VALUE.
std::string value_after_sourcing(const fs::path& directory) {
  const std::string command =
      "cd " + support::shell_quote(directory.string()) +
      R"( && env -i PATH="$PATH" sh -c '. ./env.sh; printf %s "${NCCL_VALUE-unset}"' >output 2>&1)";
  EXPECT_EQ(std::system(command.c_str()), 0);  // NOLINT(*-command-processor): it needs a shell
  return support::read_file(directory / "output").value();
}

TEST(EnvScript, AValueReachesTheEnvironmentUnchanged) {
  const TemporaryDirectory directory;
  for (const char* value :
       {"plain", "", "a b;c", "it's \"$HOME\" `pwd` $(pwd) \\ *", "two\nlines"}) {
    DecisionTable table;
    table.variables["NCCL_VALUE"] = value;
    write_scripts(table, {}, directory.path());
    EXPECT_EQ(value_after_sourcing(directory.path()), value);
  }
}

TEST(EnvScript, NamesItsFileOnlyWhileThatIsUnchanged) {
  const TemporaryDirectory parent;
  const fs::path directory = parent.path() / "it's a $folder";
  DecisionTable table;
  table.file_variables["NCCL_VALUE"] = "nccl.conf";
  write_scripts(table, {.contents = {{"nccl.conf", std::string(300, 'x')}}}, directory);
  EXPECT_EQ(value_after_sourcing(directory), (directory / "nccl.conf").string());
  support::replace_file(directory / "nccl.conf", std::string(300, 'y'));
  EXPECT_THAT(value_after_sourcing(directory),
              AllOf(HasSubstr("are missing or changed"), testing::EndsWith("unset")));
}

}  // namespace
}  // namespace collscope::rules
