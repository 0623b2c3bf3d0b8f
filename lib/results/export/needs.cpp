#include "export/needs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "export/value_code.hpp"
#include "expr/plain_text.hpp"
#include "report/serving.hpp"
#include "report/words.hpp"

namespace ptxtune::exporter {
namespace {

using formulas::Term;

class NeedList {
 public:
  /// One that reads no constant held where the kernel was measured. One that reads `sm_count` is left to the launch.
  void add(const std::string& text, std::string words) {
    const Term holds(expr::simplified(expr::Expression(text, expr::Dialect::kPython)));
    const bool is_known =
        std::ranges::any_of(needs_, [&](const Need& one) { return one.holds.text() == holds.text(); });
    if (!is_known && !holds.names().empty() &&
        std::ranges::count(holds.names(), formulas::kSmCount) <= has_own_sm_count)
      needs_.push_back({holds, std::move(words)});
  }

  void add_span(const std::string& constant, const Span& span) {
    const std::string text =
        span.is_one_value()
            ? fmt::format("{} == {}", constant, span.least)
            : report::joined({span.least > INT64_MIN ? fmt::format("{} >= {}", constant, span.least) : "",
                              span.most < INT64_MAX ? fmt::format("{} <= {}", constant, span.most) : "",
                              span.multiple > 1 ? fmt::format("{} % {} == 0", constant, span.multiple) : ""},
                             " and ");
    if (!text.empty()) add(text, report::span_text(constant, span));
  }

  /// It counts only where `when` holds.
  void add_limit(const Term& term, std::int64_t least, std::int64_t most, const Term& when, std::string_view what) {
    if (term.names().empty()) return;
    const std::string bounds = most > UINT32_MAX && least == 0
                                   ? "that is not negative or too great"
                                   : fmt::format("from {} to {}", report::grouped(least), report::grouped(most));
    add(fmt::format("not ({0}) or ({1}) >= {2} and ({1}) <= {3}", when.text(), term.text(), least, most),
        fmt::format("{}, {}, {}", what, term.text(), bounds));
  }

  void add_limits(const formulas::Launch& launch) {
    for (std::size_t axis = 0; axis < launch.grid.size(); ++axis) {
      add_limit(launch.grid.at(axis), 1, kLargestGrid.at(axis), launch.when,
                fmt::format("a grid along {}", "xyz"[axis]));
      add_limit(launch.block.at(axis), 1, kLargestBlock.at(axis), launch.when,
                fmt::format("a block along {}", "xyz"[axis]));
    }
    add_limit(launch.block[0] * launch.block[1] * launch.block[2], 1, kMostThreads, launch.when, "a block's threads");
    for (std::size_t axis = 0; launch.cluster && !launch.blocks_per_sm && axis < launch.grid.size(); ++axis)
      add(fmt::format("not ({}) or ({}) % ({}) == 0", launch.when.text(), launch.grid.at(axis).text(),
                      launch.cluster->at(axis).text()),
          "a grid of whole clusters");
    formulas::for_each<formulas::Scalar>(launch, [&](const formulas::Scalar& scalar) {
      const auto* term = std::get_if<Term>(&scalar.value);
      if (term == nullptr || is_float(scalar.type) || scalar.type == ElementType::kI64) return;
      const auto [least, most] = integer_range(scalar.type);
      add_limit(*term, least, most, launch.when, fmt::format("an argument of type {}", name_of(scalar.type)));
    });
  }

  std::vector<Need> take() { return std::move(needs_); }

  bool has_own_sm_count = false;  ///< A constant has that name.

 private:
  std::vector<Need> needs_;
};

}  // namespace

std::vector<Need> needs_of(const Kernel& kernel, const std::vector<Term>& constraints) {
  NeedList needs;
  needs.has_own_sm_count = kernel.service.sizes.contains(std::string(formulas::kSmCount));
  for (const auto& [constant, span] : kernel.service.sizes) needs.add_span(constant, span);
  for (const Term& constraint : constraints) needs.add(constraint.text(), constraint.text());
  for (const formulas::Buffer& buffer : kernel.run.buffers) {
    const auto most = kernel.service.most_elements.find(buffer.name);
    needs.add_limit(buffer.len, 0,
                    most != kernel.service.most_elements.end()
                        ? most->second
                        : INT64_MAX / static_cast<std::int64_t>(size_of(buffer.type)),
                    Term(1), "a length of " + buffer.name);
  }
  for (const formulas::Launch& launch : kernel.run.launches) needs.add_limits(launch);
  return needs.take();
}

}  // namespace ptxtune::exporter
