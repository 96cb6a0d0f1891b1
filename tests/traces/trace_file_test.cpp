#include "formats/traces/trace_file.hpp"

#include <sstream>

#include "support.hpp"

namespace collscope::traces {
namespace {

TEST(TraceFile, Utf16IsDecodedBeyondTheFirstBlock) {
  const std::string text(600'000, 'a');
  std::string bytes(2 * text.size(), '\0');
  for (std::size_t i = 0; i < text.size(); ++i) bytes[2 * i + 1] = text[i];
  std::istringstream source(bytes);
  TraceFile file("t", [&](char* to, std::size_t most) {
    return source.read(to, static_cast<std::streamsize>(most)).gcount();
  });
  EXPECT_TRUE(file.rest("a test") == text);
}

TEST(TraceFile, DamageIsNotTakenForTheEnd) {
  EXPECT_THAT(rejection([] { TraceFile("t.gz", [](char*, std::size_t) { return -1; }); }),
              HasSubstr("t.gz is cut short or damaged"));
}

}  // namespace
}  // namespace collscope::traces
