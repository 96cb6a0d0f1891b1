// One of a library's own variables.
#pragma once

#include <map>
#include <optional>
#include <string>

namespace collscope {

/// When the library reads a variable, and so what must be made anew to change it.
enum class Scope { call, communicator, process };

struct Variable {
  enum class Type {
    text,
    integer,  ///< booleans and named values too
    opaque,   ///< it reads back in another form than it is given in
  };

  Type type = Type::text;
  Scope scope = Scope::process;
  std::map<int, std::string> choices{};

  /// What the variable reads back as once it has taken `value`; nothing if that is not known.
  /// Throws InputError, with a suggestion, for a value that it cannot take.
  std::optional<std::string> expected_reading(const std::string& value) const;
};

}  // namespace collscope
