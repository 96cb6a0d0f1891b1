#include "formats/rules/modulefiles.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace collscope::rules {
namespace {

// Both languages read a backslash and three digits, in their own base.
std::string string_literal(std::string_view text, bool is_octal) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (code >= ' ' && std::string_view("\"\\$[]{}").find(c) == std::string_view::npos) {
      literal += c;
    } else {
      literal += is_octal ? fmt::format("\\{:03o}", code) : fmt::format("\\{:03d}", code);
    }
  }
  return literal + "\"";
}

std::string tcl(std::string_view text) {
  return string_literal(text, true);
}

std::string lua(std::string_view text) {
  return string_literal(text, false);
}

}  // namespace

std::string as_tcl(const Modulefile& module) {
  std::string text = fmt::format(R"(#%Module1.0
# {}
module-whatis {}
if {{[module-info mode load] && [catch {{exec /bin/sh {}}} complaint]}} {{
  puts stderr $complaint
  break
}}
)",
                                 modulefile_mark, tcl(module.summary), tcl(module.check.string()));
  for (const auto& [name, value] : module.variables)
    text += fmt::format("setenv {} {}\n", tcl(name), tcl(value));
  if (!module.preload.empty())
    text += fmt::format("append-path LD_PRELOAD {}\n", tcl(module.preload.string()));
  return text;
}

std::string as_lua(const Modulefile& module) {
  std::string text =
      fmt::format(R"(-- {}
whatis({})
if mode() == "load" then
  local complaint = subprocess({})
  if complaint ~= "" then LmodError(complaint) end
end
)",
                  modulefile_mark, lua(module.summary),
                  lua(fmt::format("/bin/sh {} 2>&1", support::shell_quote(module.check.string()))));
  for (const auto& [name, value] : module.variables)
    text += fmt::format("setenv({}, {})\n", lua(name), lua(value));
  if (!module.preload.empty())
    text += fmt::format("append_path(\"LD_PRELOAD\", {})\n", lua(module.preload.string()));
  return text;
}

}  // namespace collscope::rules
