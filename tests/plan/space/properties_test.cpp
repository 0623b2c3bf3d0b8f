#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

#include "base/error.hpp"
#include "space/space.hpp"
#include "support/properties.hpp"

namespace ptxtune::space {
namespace {

constexpr std::string_view kNames = "ABCDE";

template <typename T>
T any_of(const std::vector<T>& choices) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::elementOf(choices));
}

std::string any_term(int depth) {
  if (depth == 0) return any_of<std::string>({"A", "B", "C", "D", "E", "A", "E", "0", "2", "3", "-5"});
  const auto form =
      any_of<std::string>({"({} + {})", "({} - {})", "({} * {})", "({} / {})", "({} // {})", "({} % {})", "min({}, {})",
                           "max({}, {})", "ceil_div({}, {})", "({} < {})", "({} == {})", "({} and {})", "({} or {})",
                           "(abs({}) - (not {}))", "({} if B > 1 else -{})"});
  const std::string left = any_term(depth - 1);
  return fmt::format(fmt::runtime(form), left, any_term(any_of<int>({0, depth - 1})));
}

Definition any_definition() {
  const std::vector<std::vector<std::int64_t>> domains{
      {2}, {1, 2, 3, 4}, {8, 1, 4, 2}, {-3, -1, 2}, {0, 1, 5}, {-7, -4, -2}, {3, std::int64_t{1} << 53U, INT64_MAX}};
  Definition definition;
  for (const char name : kNames) {
    const std::vector<std::int64_t> values = any_of(domains);
    definition.dimensions.push_back({{name}, {values.begin(), values.end()}});
  }
  const expr::Dialect dialect = any_of<bool>({false, true}) ? expr::Dialect::kPython : expr::Dialect::kSpec;
  for (int count = any_of<int>({1, 1, 2, 3}); count > 0; --count) {
    const std::string left = any_term(2);
    const auto relation = any_of<std::string>({" <= ", " > ", " != ", " == "});
    definition.constraints.push_back({expr::Expression(left + relation + any_term(1), dialect), ""});
  }
  return definition;
}

/// Tries every point of the product. Nothing stands for an error: a fault that matters, or no legal point.
std::optional<std::vector<Point>> by_brute_force(const Definition& definition) {
  std::vector<Point> legal;
  Point point(kNames.size());
  for (std::size_t carry = 0; carry < point.size();) {
    bool broken = false;
    bool faulted = false;
    for (const Constraint& constraint : definition.constraints) {
      try {
        broken |= constraint.expression.integer([&](std::string_view name) {
          return definition.dimensions[kNames.find(name)].values[point[kNames.find(name)]];
        }) == 0;
      } catch (const InputError&) {
        faulted = true;
      }
    }
    if (faulted && !broken) return std::nullopt;
    if (!broken) legal.push_back(point);
    for (carry = 0; carry < point.size(); ++carry) {
      const std::size_t d = point.size() - 1 - carry;
      if (++point[d] < definition.dimensions[d].values.size()) break;
      point[d] = 0;
    }
  }
  return legal.empty() ? std::nullopt : std::optional(legal);
}

TEST(SpaceProperties, EveryViewAgreesWithBruteForce) {
  test::expect_property(
      [] {
        const Definition definition = any_definition();
        for (const Constraint& constraint : definition.constraints) RC_LOG() << constraint.expression.text() << '\n';
        const std::optional<std::vector<Point>> expected = by_brute_force(definition);
        if (!expected) {
          RC_ASSERT_THROWS_AS((void)Space(definition).count(), InputError);
          return;
        }
        const Space space(definition);
        RC_ASSERT(space.count() == expected->size());
        RC_ASSERT(space.list(expected->size()) == expected);
        RC_ASSERT(!space.list(expected->size() - 1));
        std::vector<Point> stepped;
        for (std::optional<Point> point = space.first(); point; point = space.next(*point)) stepped.push_back(*point);
        RC_ASSERT(stepped == *expected);
        RC_ASSERT(space.locate(space.config(expected->back())) == expected->back());
        Rng rng(expected->size());
        RC_ASSERT(std::binary_search(expected->begin(), expected->end(), space.sample(rng)));
      },
      400);
}

}  // namespace
}  // namespace ptxtune::space
