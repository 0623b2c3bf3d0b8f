#include "tuner/lane.hpp"

#include <iterator>
#include <variant>

namespace ptxtune::tune {

void Lane::let_through(Rule rule, std::uint64_t ordered, const Take& take) {
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    const std::uint64_t turn = next->first;
    const Rule own = passed_ < ordered ? Rule::kInOrder : rule;
    const bool is_due = own == Rule::kAsTheyCome || turn == passed_ - ahead_.size();
    if (!is_due && own == Rule::kInOrder) return;
    if (!is_due && !std::holds_alternative<Candidate>(next->second.result)) {
      ++next;
      continue;
    }
    const auto overtaken_by = static_cast<std::size_t>(std::distance(ahead_.upper_bound(turn), ahead_.end()));
    take(std::move(waiting_.extract(next++).mapped()), overtaken_by);
    ++passed_;
    if (!is_due) ahead_.insert(turn);
    while (!ahead_.empty() && *ahead_.begin() == passed_ - ahead_.size()) ahead_.erase(ahead_.begin());
  }
}

}  // namespace ptxtune::tune
