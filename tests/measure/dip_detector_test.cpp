#include "measure/dip_detector.hpp"

#include "results/dips.hpp"
#include "support.hpp"

namespace collscope::measure {
namespace {

results::DipList dips_among(int windows, const std::function<SoakWindow(int)>& window_at,
                            int& reports) {
  DipDetector detector;
  results::DipList dips;
  const auto note = [&](const std::vector<SlowStretch>& stretches) {
    for (const SlowStretch& it : stretches)
      dips.add({0, it.total.start_ms, it.total.length_ns, it.slowdown()});
    reports += static_cast<int>(stretches.size());
  };
  for (int i = 0; i < windows; ++i) note(detector.add(window_at(i)));
  note(detector.finish());
  return dips;
}

TEST(Dips, AreFoundAtTheStartInTheCallsAloneAndWhereTheyNeverEnd) {
  int reports = 0;
  const auto window_at = [](int i) {
    const double length = i == 2 ? 500 : i >= 1000 ? 300 : 100 + i % 7;
    return SoakWindow{i, length, i >= 40 && i < 43 ? 40.0 : 10.0};
  };
  const std::vector<Dip> dips = dips_among(5000, window_at, reports).kept();
  ASSERT_EQ(dips.size(), 3);
  EXPECT_EQ(std::tuple(dips[0].start_ms, dips[1].start_ms, dips[2].start_ms),
            std::tuple(2, 40, 1000));
  EXPECT_NEAR(dips[0].slowdown, 4.9, 0.1);
  EXPECT_DOUBLE_EQ(dips[1].slowdown, 4);
  EXPECT_DOUBLE_EQ(dips[2].duration_ns, 4000 * 300);
  EXPECT_LT(reports, 25);
}

TEST(Dips, AndSamplesTakeBoundedMemory) {
  int reports = 0;
  const auto window_at = [](int i) {
    return SoakWindow{i, i == 30 ? 9e3 : i % 3 == 0 ? 200.0 : 100.0, 1};
  };
  const results::DipList dips = dips_among(3600, window_at, reports);
  EXPECT_EQ(dips.count(), 1200);
  EXPECT_EQ(dips.kept().size(), results::DipList::capacity);
  EXPECT_EQ(std::ranges::count(dips.kept(), 30, &Dip::start_ms), 1);

  Thinned<int> kept(8);
  for (int i = 0; i < 1000; ++i) kept.add(i);
  EXPECT_THAT(kept.items(), ::testing::ElementsAre(0, 256, 512, 768));
}

}  // namespace
}  // namespace collscope::measure
