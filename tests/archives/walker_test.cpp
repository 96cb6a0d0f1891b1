#include "formats/archives/walker.hpp"

#include <array>

#include "support.hpp"

namespace collscope::archives {
namespace {

// "NAME=CONTENT" for each member of a file that holds these bytes, and "damaged" at damage.
std::vector<std::string> members_in(const char* name, std::string_view bytes) {
  const TemporaryDirectory folder;
  support::replace_file(folder.path() / name, bytes);
  std::vector<std::string> members;
  const auto take = [&](const ArchiveMember& member) {
    std::string& text = members.emplace_back(member.path.filename().string() + "=");
    std::array<char, 100> block{};
    for (std::ptrdiff_t got = 0; (got = member.read(block.data(), block.size())) > 0;)
      text.append(block.data(), got);
  };
  walk_file(folder.path() / name, {take, [&](auto&&...) { members.emplace_back("damaged"); }});
  return members;
}

TEST(Walker, APlainFileIsItsOwnMemberWhateverItsNameOrStart) {
  // A block of zeros is also how an empty tar archive starts.
  for (const std::string& bytes :
       {std::string(), std::string("BZh is no bzip2"), std::string(2000, '\0') + "8 1.5\n"})
    EXPECT_THAT(members_in("a.gz", bytes), ElementsAre("a.gz=" + bytes));
}

TEST(Walker, ACompressedFileIsUnpackedUnlessItIsCutShort) {
  // This is gzip's header, a stored block of two bytes, their checksum and their count.
  const std::string packed(
      "\x1f\x8b\x08\0\0\0\0\0\0\x03\x01\x02\0\xfd\xffhi\xac\x2a\x93\xd8\x02\0\0\0", 25);
  EXPECT_THAT(members_in("a.log.gz", packed), ElementsAre("a.log=hi"));
  EXPECT_THAT(members_in("a.log.gz", packed.substr(0, 16)), testing::Contains("damaged"));
}

}  // namespace
}  // namespace collscope::archives
