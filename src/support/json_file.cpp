#include "support/json_file.hpp"

#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>

namespace collscope::support {
namespace {

constexpr int deepest_json = 64;

// NOLINTBEGIN(*-identifier-naming, *-shadowing-base-method): RapidJSON calls these.
struct DepthLimit : rapidjson::BaseReaderHandler<> {
  int depth = 0;

  bool StartObject() { return ++depth <= deepest_json; }
  bool StartArray() { return StartObject(); }
  bool EndObject(unsigned /*members*/) { return --depth >= 0; }
  bool EndArray(unsigned elements) { return EndObject(elements); }
};
// NOLINTEND(*-identifier-naming, *-shadowing-base-method)

}  // namespace

// The callback of nlohmann's parser could do this too, but takes quadratic time.
void require_shallow(std::string_view text) {
  // This spares each line of a long recording a second parse.
  if (std::ranges::count(text, '[') + std::ranges::count(text, '{') <= deepest_json) return;
  rapidjson::MemoryStream bytes(text.data(), text.size());
  rapidjson::EncodedInputStream<rapidjson::UTF8<>, rapidjson::MemoryStream> stream(bytes);
  DepthLimit limit;
  const rapidjson::ParseErrorCode error =
      rapidjson::Reader().Parse<rapidjson::kParseCommentsFlag>(stream, limit).Code();
  if (error == rapidjson::kParseErrorTermination)
    throw InputError("it is damaged: it nests more than 64 deep, the limit");
  // The other parser would go on after 0e999, into text that has not been checked.
  if (error == rapidjson::kParseErrorNumberTooBig)
    throw InputError("it is damaged: a number in it is out of range");
}

}  // namespace collscope::support
