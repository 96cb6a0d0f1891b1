#include <collscope/patterns/tree.hpp>

#include "support.hpp"

namespace collscope {
namespace {

TEST(Tree, ChangingACopyLeavesLaterTreesOfThatShapeAlone) {
  Tree changed = complete_tree(4, 1);
  changed.link(0, 3, 1);
  EXPECT_EQ(changed.parent(3), 0);
  EXPECT_EQ(complete_tree(4, 1).parent(3), 2);
}

TEST(Tree, EachShapeGivesItsOwnTree) {
  const Tree far_first = binomial_tree(8, Distance::halving);
  const Tree near_first = binomial_tree(8, Distance::doubling);
  EXPECT_EQ(far_first.children(0), (std::vector{4, 2, 1}));
  EXPECT_EQ(near_first.children(0), (std::vector{1, 2, 4}));
  EXPECT_EQ(binomial_tree(4, Distance::doubling).children(0), (std::vector{1, 2}));
}

}  // namespace
}  // namespace collscope
