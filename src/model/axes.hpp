// One descriptor for each axis that is a field of `Call`. The experiment's keys and flags, the
// product of cases, the manifest, summary.csv, the schema, the Python package and the tables of the
// docs all follow from these.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <collscope/case.hpp>

namespace collscope {

/// A value as the files hold it.
using AxisValue = std::variant<bool, int, std::string>;
std::string to_string(const AxisValue& value);

/// Access to one field of `Call`, whatever its type.
struct CallField {
  AxisValue (*get)(const Call& call);
  /// Throws InputError for a text that names no value.
  void (*set)(Call& call, const AxisValue& value);
  void (*copy)(const Call& from, Call& to);
  bool (*equal)(const Call& a, const Call& b);
  const void* (*address)(const Call& call);
};

struct Axis {
  /// Where the default value is spelt out. Any other value always is.
  enum class Spelt { nowhere, in_experiment, everywhere };

  /// The experiment's key, which is also the flag: `strides`.
  std::string_view key;
  /// The key in a case of the manifest, and the column of summary.csv: `stride`.
  std::string_view name;
  /// The field's initialiser in `Call` is the axis's default.
  CallField field;
  /// Markdown for the docs. The first sentence also describes the flag and the column.
  const char* help;
  /// The words in a call's description. `{0}` is the value, and `{1}` the `s` of its plural.
  const char* phrase;
  /// A call to which the axis does not apply keeps the default, and is not multiplied.
  bool (*applies)(const Call& call) = [](const Call&) { return true; };
  Spelt spelt = Spelt::nowhere;
  /// The bounds of a number.
  int least = 0;
  int most = 1 << 20;
  /// A text is one of the choices or else matches the pattern, for the schema and for completion.
  std::vector<std::string> choices{};
  const char* pattern = ".";
  /// A shorter text for tables and titles, where the value itself can be long.
  std::string (*label)(const Call& call) = nullptr;

  AxisValue default_value() const { return field.get(Call{}); }
  AxisValue shown(const Call& call) const {
    return label != nullptr ? label(call) : field.get(call);
  }
  bool is_default(const Call& call) const { return field.equal(call, Call{}); }
};

/// The axes come in the order in which an experiment is written.
const std::vector<Axis>& call_axes();
const Axis& axis_named(std::string_view name);
/// The axes with these names, and then all others. This keeps the order of an existing format, and
/// puts a new axis at its end.
std::vector<const Axis*> axes_starting_with(std::initializer_list<std::string_view> names);

template <class Value>
const Axis& axis_of(Value Call::*member) {
  const Call call;
  return *std::ranges::find(call_axes(), static_cast<const void*>(&(call.*member)),
                            [&](const Axis& axis) { return axis.field.address(call); });
}

inline std::string first_sentence(const std::string& help) {
  return help.substr(0, std::min(help.find(". "), help.size()) + 1);
}

/// The names of the enumerators in one or more lists.
template <class... Lists>
std::vector<std::string> names_of_all(const Lists&... lists) {
  std::vector<std::string> names;
  (std::ranges::for_each(lists, [&](auto value) { names.emplace_back(name_of(value)); }), ...);
  return names;
}

}  // namespace collscope
