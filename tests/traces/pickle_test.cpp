#include "formats/traces/pickle.hpp"

#include <gmock/gmock.h>

namespace collscope::traces {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

std::string pickle_of(const std::string& opcodes) {
  return "\x80\x02" + opcodes + ".";
}

std::string pickle_refusal(const std::string& bytes, std::int64_t limit_bytes = 1 << 20) {
  try {
    return "accepted " + parse_pickle(bytes, {}, limit_bytes).dump();
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(Pickle, ReadsScalars) {
  const std::string numbers =
      "K\xffM\x00\x01J\xfe\xff\xff\xff\x8a\x00\x8a\x05\x00\x00\x00\x00\x01"s;
  const std::string others = "G\x3f\xf8\0\0\0\0\0\0N\x88\x89X\x02\0\0\0hi\x8c\x01x"s;
  EXPECT_EQ(parse_pickle(pickle_of("(" + numbers + others + "t")).dump(),
            R"([255,256,-2,0,4294967296,1.5,null,true,false,"hi","x"])");
}

TEST(Pickle, AContainerMayBeFilledAfterItIsRemembered) {
  // A list is the value of key 1 and is then filled. Key 2 recalls it.
  const std::string opcodes =
      "}(K\x01]q\x07(K\x05K\x06"
      "eK\x02h\x07u";
  EXPECT_EQ(parse_pickle(pickle_of(opcodes)).dump(), R"({"1":[5,6],"2":[5,6]})");
  EXPECT_EQ(parse_pickle(pickle_of(opcodes), "1").dump(), R"({"2":[5,6]})");
}

TEST(Pickle, RefusesEveryOpcodeThatNamesOrCallsAnObject) {
  for (const char opcode : "c\x93io\x81\x92Rb\x82\x83\x84PQ"s) {
    EXPECT_THAT(pickle_refusal(pickle_of("N"s + opcode)),
                testing::AllOf(HasSubstr("byte 3 "), HasSubstr("names or calls a Python object")));
  }
}

TEST(Pickle, RefusesEveryPartOfAWholeOne) {
  const std::string whole = pickle_of("}X\x01\0\0\0k](K\x01K\x02"s + "es");
  EXPECT_EQ(pickle_refusal(whole), R"(accepted {"k":[1,2]})");
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_THAT(pickle_refusal(whole.substr(0, size)), HasSubstr("cut short"));
  EXPECT_THAT(pickle_refusal(whole + whole), HasSubstr("more follows"));
}

TEST(Pickle, RefusesAStackThatDoesNotFit) {
  for (const char* opcodes : {"", "NN", "a", "NNa", "}(Nu", "]e", "h\x01", "q\x01", "N\x86", "N("})
    EXPECT_THAT(pickle_refusal(pickle_of(opcodes)), HasSubstr("damaged")) << opcodes;
}

TEST(Pickle, IsBoundedInDepthAndMemory) {
  EXPECT_THAT(pickle_refusal(pickle_of("N" + std::string(100, '\x85'))), HasSubstr("64 deep"));
  EXPECT_THAT(pickle_refusal(pickle_of("]q\x01h\x01"s + "a")), HasSubstr("64 deep"));
  // Each level holds the last one twice, so the tree would have 2^40 leaves.
  std::string doubling = "N";
  for (int level = 0; level < 40; ++level) doubling += "q\x01h\x01\x86";
  EXPECT_THAT(pickle_refusal(pickle_of(doubling)), HasSubstr("1 MiB of memory"));
}

}  // namespace
}  // namespace collscope::traces
