#include "driver/entry_point.hpp"

#include <cstdio>

#include <collscope/error.hpp>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "support/exit_code.hpp"

namespace collscope::driver {

int run_program(const std::function<int()>& main) {
  auto logger =
      std::make_shared<spdlog::logger>("", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
  logger->set_pattern("%^%l%$: %v");
  spdlog::set_default_logger(std::move(logger));
  try {
    const int exit_code = main();
    // Output that is still buffered would otherwise be lost in silence when the program ends.
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw MachineError("cannot write to standard output; check the free space where it leads");
    }
    return exit_code;
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
    return exit_code_for(error);
  }
}

int exit_code_for(const std::exception& error) {
  return dynamic_cast<const InputError*>(&error) != nullptr ? support::exit_bad_input
                                                            : support::exit_stopped;
}

}  // namespace collscope::driver
