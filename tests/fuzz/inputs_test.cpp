// In inputs/, each parser has seeds for the fuzzer, and the inputs that once broke it.
#include "fuzz/parsers.hpp"
#include "support.hpp"
#include "support/files.hpp"

namespace collscope {
namespace {

TEST(Parsers, SeedsAreAcceptedAndWhatBrokeThemIsHandled) {
  for (const auto& [name, parse] : parsers()) {
    int seeds = 0;
    for (const fs::path& file : fs::directory_iterator(fs::path(COLLSCOPE_FUZZ_INPUTS) / name)) {
      SCOPED_TRACE(file);
      const bool is_accepted = parse(support::read_file(file).value());
      const std::string stem = file.stem();
      if (stem.starts_with("seed")) ++seeds;
      if (!stem.starts_with("survives")) {
        EXPECT_EQ(is_accepted, stem.starts_with("seed"));
      }
    }
    EXPECT_GT(seeds, 0) << name;
  }
}

}  // namespace
}  // namespace collscope
