// Preloaded into the untimed pass, between an MPI library and UCX, to tell the runner of each
// message sent.
#include <dlfcn.h>

#include <cstddef>
#include <cstdint>

extern "C" {

void (*collscope_ucx_listener)(void* context, const void* endpoint, std::size_t count) = nullptr;
void* collscope_ucx_context = nullptr;

void* ucp_tag_send_nbx(void* endpoint, const void* buffer, std::size_t count, std::uint64_t tag,
                       const void* parameters) {
  // Open MPI loads UCX privately, where RTLD_NEXT would not look.
  static const auto next = reinterpret_cast<decltype(&ucp_tag_send_nbx)>(
      dlsym(dlopen("libucp.so.0", RTLD_NOW | RTLD_NOLOAD), "ucp_tag_send_nbx"));
  if (collscope_ucx_context != nullptr) {
    collscope_ucx_listener(collscope_ucx_context, endpoint, count);
  }
  return next(endpoint, buffer, count, tag, parameters);
}
}
