#include "search/search.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "search/blind_search.hpp"
#include "search/model_search.hpp"

namespace ptxtune::search {
namespace {

constexpr std::array<std::string_view, 3> kStrategyNames{"exhaustive", "random", "model"};

}  // namespace

StrategyKind parse_strategy(std::string_view name) {
  const auto* found = std::find(kStrategyNames.begin(), kStrategyNames.end(), name);
  if (found == kStrategyNames.end()) throw InputError("unknown strategy '{}'; use exhaustive, random or model", name);
  return static_cast<StrategyKind>(found - kStrategyNames.begin());
}

std::string_view to_string(StrategyKind kind) { return kStrategyNames.at(static_cast<std::size_t>(kind)); }

std::unique_ptr<Search> make_search(std::vector<SweptSpace> spaces, const Options& options, const Selection& selection,
                                    unsigned compilers) {
  if (options.strategy != StrategyKind::kModel) return make_blind_search(std::move(spaces), options);
  return make_model_search(std::move(spaces), options, selection, compilers);
}

}  // namespace ptxtune::search
