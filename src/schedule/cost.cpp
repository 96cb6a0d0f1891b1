#include <bit>
#include <cmath>

#include <collscope/cost.hpp>

namespace collscope::cost {
namespace {

using Binding = Formula::Binding;

template <class Operator>
Formula binary(std::string text, Binding binding, const Formula& a, const Formula& b, Operator op) {
  return {std::move(text), [=](const Variables& v) { return op(a(v), b(v)); }, binding};
}

template <class Function>
Formula call(const std::string& name, const Formula& x, Function function) {
  return {name + "(" + x.text() + ")", [=](const Variables& v) { return function(x(v)); }};
}

double ceil_log(double base, double x) {
  int exponent = 0;
  while (base > 1 && std::pow(base, exponent) < x) ++exponent;
  return exponent;
}

}  // namespace

Formula::Formula(int constant)
    : Formula(std::to_string(constant), [=](const Variables&) { return constant; }) {}

Formula::Formula(std::string text, Evaluate evaluate, Binding binding)
    : text_(std::move(text)), evaluate_(std::move(evaluate)), binding_(binding) {}

std::string Formula::text_within(Binding context) const {
  return binding_ < context ? "(" + text_ + ")" : text_;
}

Formula operator+(const Formula& a, const Formula& b) {
  return binary(a.text() + " + " + b.text(), Binding::sum, a, b, std::plus{});
}

Formula operator-(const Formula& a, const Formula& b) {
  return binary(a.text() + " - " + b.text_within(Binding::product), Binding::sum, a, b,
                std::minus{});
}

Formula operator*(const Formula& a, const Formula& b) {
  return binary(a.text_within(Binding::product) + " " + b.text_within(Binding::product),
                Binding::product, a, b, std::multiplies{});
}

Formula operator/(const Formula& a, const Formula& b) {
  return binary(a.text_within(Binding::product) + " / " + b.text_within(Binding::atom),
                Binding::product, a, b, std::divides{});
}

Formula ceil(const Formula& x) {
  return call("ceil", x, [](double value) { return std::ceil(value); });
}

Formula log(const Formula& base, const Formula& x) {
  return binary("log(" + base.text() + ", " + x.text() + ")", Binding::atom, base, x, ceil_log);
}

Formula lg(const Formula& x) {
  return call("lg", x, [](double value) { return ceil_log(2, value); });
}

Formula extra(const Formula& x) {
  return call("extra", x, [](double value) {
    return std::has_single_bit(static_cast<std::uint64_t>(value)) ? 0 : 1;
  });
}

Formula parameter(const std::string& name) {
  return {name, [=](const Variables& v) { return static_cast<double>(v.arguments[name]); }};
}

Formula segments(const Formula& bytes) {
  return binary("segments(" + bytes.text() + ")", Binding::atom, bytes, parameter("segment"),
                [](double whole, double segment) {
                  return segment == 0 || whole == 0 ? 1 : std::ceil(whole / segment);
                });
}

}  // namespace collscope::cost
