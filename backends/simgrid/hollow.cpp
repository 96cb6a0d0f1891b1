// A training step moves terabytes, so a replay simulates its messages without their content. SMPI's
// own replay mode would also skip the operators, and with them the charge for reducing; instead two
// of its functions are wrapped. With a SimGrid that names them otherwise, the data moves after all.
#include <dlfcn.h>

#include "simgrid/simulation.hpp"

#define SMPI_LOCAL_COPY "_ZN7simgrid4smpi8Datatype4copyEPKviPS1_PviS4_"

namespace collscope::simulation {
namespace {

using MessageCopy = void(void* message, void* from, std::size_t bytes);

// All ranks are one process, and change it between two barriers.
bool is_hollow = false;
MessageCopy* copy_message = nullptr;

}  // namespace

int copy_locally(const void* from, int count, MPI_Datatype type, void* to, int to_count,
                 MPI_Datatype to_type) asm(SMPI_LOCAL_COPY);

int copy_locally(const void* from, int count, MPI_Datatype type, void* to, int to_count,
                 MPI_Datatype to_type) {
  static const auto real =
      reinterpret_cast<decltype(&copy_locally)>(dlsym(RTLD_NEXT, SMPI_LOCAL_COPY));
  return is_hollow ? MPI_SUCCESS : real(from, count, type, to, to_count, to_type);
}

bool moves_data() {
  return !is_hollow;
}

void set_moves_data(bool moves) {
  is_hollow = !moves;
  auto* callback = static_cast<MessageCopy**>(dlsym(RTLD_DEFAULT, "smpi_comm_copy_data_callback"));
  if (callback == nullptr || copy_message != nullptr) return;
  copy_message = std::exchange(*callback, [](void* message, void* from, std::size_t bytes) {
    copy_message(message, from, is_hollow ? 0 : bytes);
  });
}

}  // namespace collscope::simulation
