// The one-sided operations, over any fabric.
#include "measure/clock.hpp"
#include "model/block_matrix.hpp"
#include "mpi/onesided/fabric.hpp"

namespace collscope::mpi {
namespace {

class OneSidedCall final : public SplitCall {
 public:
  OneSidedCall(const Call& call, int rank, std::unique_ptr<Access> access, std::int64_t busy_ns)
      : call_(call),
        is_origin_(rank == 0),
        busy_ns_(rank > 0 && rank == call.ranks - 1 ? busy_ns : 0),
        access_(std::move(access)) {}

  void bind(const Buffers& buffers) override {
    access_->bind(
        buffers.start_of(call_.collective == Collective::get ? Buffer::input : Buffer::output));
  }

  void start(const Buffers& buffers) override {
    if (!is_origin_) return;
    const int target = call_.ranks - 1;
    if (call_.collective == Collective::put) access_->put(buffers.input, target, call_.count);
    if (call_.collective == Collective::get) access_->get(buffers.output, target, 0, call_.count);
    if (call_.collective == Collective::accumulate)
      access_->accumulate(buffers.input, target, call_.count);
  }
  void test() override {
    if (busy_ns_ == 0) access_->make_progress();
  }
  void wait() override {
    if (busy_ns_ > 0) {
      for (const std::int64_t end_ns = measure::now_ns() + busy_ns_; measure::now_ns() < end_ns;)
        continue;
    }
    access_->complete();
  }

  // All are under way at once, which measures bandwidth.
  void run_batch(const Buffers& buffers, int calls) override {
    for (int i = 0; i < calls; ++i) start(buffers);
    wait();
  }
  bool is_timed() const override { return is_origin_; }

 private:
  Call call_;
  bool is_origin_;
  std::int64_t busy_ns_;
  std::unique_ptr<Access> access_;
};

// The blocks for the next block row are fetched while this one is multiplied.
class BlockProduct final : public Prepared {
 public:
  BlockProduct(const Call& call, int rank, std::unique_ptr<Access> access)
      : access_(std::move(access)) {
    for (Count row = 0; row < call.count / Matrix::block_count; ++row) {
      for (int position = 0; position < Matrix::tiles_in_row; ++position)
        tiles_.push_back(Matrix::tile(call, rank, row, position));
      for (int i = 0; i < Matrix::side; ++i) {
        for (int k = 0; k < terms; ++k)
          entries_.push_back(
              tiles_[row * Matrix::tiles_in_row + k / Matrix::side].entry(i, k % Matrix::side));
      }
    }
  }

  Count scratch_bytes() const override { return 2 * fetched_count * Count{sizeof(float)}; }
  void bind(const Buffers& buffers) override { access_->bind(buffers.start_of(Buffer::input)); }

  void run(const Buffers& buffers) override {
    const Count rows = std::ssize(tiles_) / Matrix::tiles_in_row;
    const auto fetched = [&](Count row) {
      return reinterpret_cast<float*>(buffers.scratch) + row % 2 * fetched_count;
    };
    for (Count next = 0; next <= rows; ++next) {
      for (int i = 0; next < rows && i < Matrix::tiles_in_row; ++i) {
        const Matrix::Tile& tile = tiles_[next * Matrix::tiles_in_row + i];
        access_->get(reinterpret_cast<std::byte*>(fetched(next) + i * Matrix::block_count),
                     tile.rank, tile.first, Matrix::block_count);
      }
      if (const Count row = next - 1; row >= 0) {
        multiply(&entries_[row * Matrix::side * terms], fetched(row),
                 reinterpret_cast<float*>(buffers.output) + row * Matrix::block_count);
      }
      if (next < rows) access_->complete();
    }
  }

 private:
  using Matrix = BlockMatrix;
  static constexpr int terms = Matrix::tiles_in_row * Matrix::side;
  static constexpr Count fetched_count = Matrix::tiles_in_row * Matrix::block_count;

  // A strip of B is packed, so that it stays in the first cache for all rows of A.
#if defined(__x86_64__) && !defined(__clang__)
  [[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
  static void
  multiply(const float* a, const float* b, float* c) {
    constexpr int strip = 64;
    alignas(64) std::array<std::array<float, strip>, terms> packed;  // NOLINT(*-member-init)
    for (Count first = 0; first < Matrix::width; first += strip) {
      for (Count k = 0; k < terms; ++k)
        std::copy_n(b + k * Matrix::width + first, strip, packed[k].begin());
      for (Count row = 0; row < Matrix::side; ++row) {
        std::array<float, strip> sums{};
        for (int k = 0; k < terms; ++k) {
#pragma GCC unroll 64
          for (int i = 0; i < strip; ++i) sums[i] += a[row * terms + k] * packed[k][i];
        }
        std::ranges::copy(sums, c + row * Matrix::width + first);
      }
    }
  }

  std::unique_ptr<Access> access_;
  std::vector<Matrix::Tile> tiles_;
  std::vector<float> entries_;
};

}  // namespace

std::unique_ptr<Prepared> prepare_one_sided(const Call& call, int rank,
                                            std::unique_ptr<Access> access, std::int64_t busy_ns) {
  if (call.collective == Collective::spmm)
    return std::make_unique<BlockProduct>(call, rank, std::move(access));
  return std::make_unique<OneSidedCall>(call, rank, std::move(access), busy_ns);
}

}  // namespace collscope::mpi
