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
  const Tree halving = binomial_tree(8, Distance::halving);
  const Tree doubling = binomial_tree(8, Distance::doubling);
  EXPECT_EQ(halving.children(0), (std::vector{4, 2, 1}));
  EXPECT_EQ(doubling.children(0), (std::vector{1, 2, 4}));
  EXPECT_EQ(binomial_tree(4, Distance::doubling).children(0), (std::vector{1, 2}));
}

}  // namespace
}  // namespace collscope
