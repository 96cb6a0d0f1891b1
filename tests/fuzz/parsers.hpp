// Each parser of untrusted bytes, behind one signature, for the fuzzer and for the tests that keep
// what it found.
#pragma once

#include <map>
#include <string>

namespace collscope {

/// Returns whether the input was accepted. Bad input is no failure, but any other exception is.
using Parser = bool (*)(const std::string& bytes);

/// By the name of their folder in tests/fuzz/inputs.
const std::map<std::string, Parser>& parsers();

}  // namespace collscope
