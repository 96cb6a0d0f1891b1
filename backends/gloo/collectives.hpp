// Gloo's own algorithms: `default`, which is what PyTorch calls, and `gloo/*`.
#pragma once

#include "backend/backend.hpp"
#include "gloo/mesh.hpp"

namespace collscope::gloo_runtime {

std::vector<Catalogue::Entry> gloo_entries();
std::unique_ptr<backend::Backend> open_gloo_backend(backend::Bootstrap& bootstrap,
                                                    backend::GpuLibrary* gpu);

/// Gloo's first generation of allreduces, which are set up for one buffer: `ring_chunked`,
/// `halving_doubling` and `ring_whole`.
std::unique_ptr<Prepared> prepare_bound_allreduce(const Mesh& mesh, const Call& call,
                                                  const std::string& name);

std::unique_ptr<Prepared> prepare_point_to_point(const Mesh& mesh, const Call& call);

}  // namespace collscope::gloo_runtime
