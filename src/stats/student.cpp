#include "stats/student.hpp"

#include <boost/math/distributions/students_t.hpp>

namespace collscope::stats {
namespace {

namespace policies = boost::math::policies;
using StudentT = boost::math::students_t_distribution<
    double, policies::policy<policies::domain_error<policies::ignore_error>,
                             policies::promote_double<false>>>;

}  // namespace

double student_tail(double t, double degrees) {
  return cdf(complement(StudentT(degrees), t));
}

double student_quantile(double tail, double degrees) {
  return quantile(complement(StudentT(degrees), tail));
}

}  // namespace collscope::stats
