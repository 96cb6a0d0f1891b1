// Our own kernels: their results against the processor's, and their speed against the GPU's copy.
#include <algorithm>
#include <cstring>

#include "backend/gpu_library.hpp"
#include "checks.hpp"
#include "cpu/reduce_kernels.hpp"
#include "measure/clock.hpp"
#include "measure/host_pattern.hpp"
#include "measure/solo_team.hpp"
#include "measure/workspace.hpp"
#include "model/element.hpp"
#include "stats/quantiles.hpp"
#include "support/random.hpp"

namespace collscope::gpu_check {
namespace {

struct OwnGpu {
  measure::SoloTeam team;
  Placement placement = Placement::blocked(1, 1);
  std::unique_ptr<backend::GpuLibrary> library = backend::open_gpu({team, placement, 0});
};

std::vector<std::byte> random_elements(Datatype datatype, Count count, std::uint64_t seed) {
  std::vector<std::byte> bytes(count * size_bytes(datatype));
  with_element_type(datatype, [&]<class T>(T) {
    for (Count i = 0; i < count; ++i) {
      const auto drawn = static_cast<std::int64_t>(support::mix(seed, i));
      const T value(std::is_integral_v<T>
                        ? static_cast<Arithmetic<T>>(drawn)
                        : static_cast<Arithmetic<T>>(static_cast<double>(drawn) * 0x1p-57));
      std::memcpy(&bytes[i * sizeof(T)], &value, sizeof(T));
    }
  });
  return bytes;
}

// Offsets in elements, which put the operands in and out of line with each other.
bool kernel_agrees(measure::Device& device, Datatype datatype, Op op, Count count,
                   std::array<Count, 2> offsets) {
  const Count element = size_bytes(datatype);
  const Count bytes = (count + 8) * element;
  std::vector<std::byte> left = random_elements(datatype, count + 8, 1);
  const std::vector<std::byte> right = random_elements(datatype, count + 8, 2);
  const measure::GuardedBuffer a(bytes, device);
  const measure::GuardedBuffer b(bytes, device);
  device.fill(a.data(), bytes, left);
  device.fill(b.data(), bytes, right);
  const auto [i, j] = offsets;
  device.reduce(datatype, op, a.data() + i * element, a.data() + i * element,
                b.data() + j * element, count);
  cpu::reduce_kernel(datatype, op)(&left[i * element], &left[i * element], &right[j * element],
                                   count);
  std::vector<std::byte> result(bytes);
  device.read(result, a.data());
  const bool agrees = result == left && !device.find_difference(a.data(), bytes, left);
  left[bytes / 2] = ~left[bytes / 2];
  return agrees && device.find_difference(a.data(), bytes, left) == bytes / 2;
}

// The GPU must write what the processor expects, accept it, and then find one flipped bit.
bool pattern_agrees(measure::Device& device, Datatype datatype, Op op, int stride) {
  const Call call{.collective = Collective::reduce_scatter,
                  .ranks = 2,
                  .datatype = datatype,
                  .op = op,
                  .count = 6000};
  const measure::DataPattern pattern = measure::ExactData(call, 1, true).pattern(1, 500, 5000);
  measure::PatternView view = pattern.view();
  view.stride = stride;
  view.checks_gaps = true;
  std::vector<std::byte> copy(view.count * view.element_bytes * stride);
  const measure::GuardedBuffer buffer(std::ssize(copy), device);
  device.fill(buffer.data(), std::ssize(copy), copy);
  device.write(buffer.data(), view);
  for (const measure::PatternPart part :
       {measure::PatternPart::stamps, measure::PatternPart::leads}) {
    ++(part == measure::PatternPart::stamps ? view.turn.stamps : view.turn.leads);
    measure::PatternView stamps = view;
    stamps.part = part;
    if (!device.find_mismatch(buffer.data(), stamps) && view.element_bytes >= 4) return false;
    device.write(buffer.data(), stamps);
  }
  device.read(copy, buffer.data());
  if (measure::find_pattern_mismatch(copy.data(), view) ||
      device.find_mismatch(buffer.data(), view)) {
    return false;
  }
  copy.back() ^= std::byte{1};
  device.fill(buffer.data(), std::ssize(copy), copy);
  const std::optional<Count> found = device.find_mismatch(buffer.data(), view);
  return found && found == measure::find_pattern_mismatch(copy.data(), view);
}

}  // namespace

Findings check_kernels(const Options& /*options*/) {
  const OwnGpu gpu;
  measure::Device& device = gpu.library->device();
  Findings findings{.figures = device.describe()};
  findings.figures["nccl"] = gpu.library->library();
  int checks = 0;
  for (const Datatype datatype : fixed_width_datatypes) {
    for (const Op op : all_ops) {
      for (const auto& [count, i, j] :
           {std::array<Count, 3>{1, 1, 1}, {5003, 0, 0}, {5003, 3, 3}, {5003, 1, 2}}) {
        if (!is_defined_on(op, datatype)) continue;
        ++checks;
        if (kernel_agrees(device, datatype, op, count, {i, j})) continue;
        findings.faults.push_back(fmt::format("wrong {} {} of {} elements at {} and {}",
                                              name_of(datatype), name_of(op), count, i, j));
      }
    }
    for (const auto& [op, stride] : {std::pair{Op::sum, 1}, {Op::prod, 2}}) {
      ++checks;
      if (pattern_agrees(device, datatype, op, stride)) continue;
      findings.faults.push_back(
          fmt::format("wrong test data for {} {}", name_of(datatype), name_of(op)));
    }
  }
  findings.summary = fmt::format("{} of {} agree with the processor, on {} with {}",
                                 checks - std::ssize(findings.faults), checks,
                                 device.describe().at("model"), gpu.library->library());
  return findings;
}

// Bytes read and written count: a copy moves two vectors, and a reduction three. The operands are
// random, since a GPU can move zeros faster.
Findings check_bandwidth(const Options& options) {
  constexpr double least_share = 0.9;
  const Count bytes = options.is_quick ? 4 << 10 : 256 << 20;
  const OwnGpu gpu;
  measure::Device& device = gpu.library->device();
  const measure::GuardedBuffer to(bytes, device);
  const measure::GuardedBuffer left(bytes, device);
  const measure::GuardedBuffer right(bytes, device);
  const auto gigabytes_a_second = [&](int vectors, auto enqueue) {
    constexpr int calls = 20;
    std::vector<double> rates;
    for (int repeat = 0; repeat < 11; ++repeat) {
      const std::int64_t start_ns = measure::now_ns();
      for (int call = 0; call < calls; ++call) enqueue();
      device.wait();
      rates.push_back(static_cast<double>(vectors * bytes * calls) /
                      static_cast<double>(measure::now_ns() - start_ns));
    }
    return stats::median(rates);
  };
  Findings findings;
  std::vector<double> shares;
  for (const Datatype type : fixed_width_datatypes) {
    device.fill(left.data(), bytes, random_elements(type, 4099, 1));
    device.fill(right.data(), bytes, random_elements(type, 4099, 2));
    const double copy = gigabytes_a_second(2, [&] { device.copy(to.data(), left.data(), bytes); });
    const double sum = gigabytes_a_second(3, [&] {
      device.reduce(type, Op::sum, to.data(), left.data(), right.data(), bytes / size_bytes(type));
    });
    findings.figures[std::string(name_of(type))] = {{"copy_gbs", copy}, {"sum_gbs", sum}};
    if (shares.emplace_back(sum / copy) >= least_share) continue;
    findings.faults.push_back(fmt::format("a sum of {} reaches {:.2f} of a copy, below {}",
                                          name_of(type), shares.back(), least_share));
  }
  findings.summary = fmt::format("sums reach {:.2f} to {:.2f} of a copy's bandwidth",
                                 std::ranges::min(shares), std::ranges::max(shares));
  return findings;
}

}  // namespace collscope::gpu_check
