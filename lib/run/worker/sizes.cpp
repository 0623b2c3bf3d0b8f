#include "worker/sizes.hpp"

#include "expr/evaluate.hpp"

namespace ptxtune::worker {

Sizes::Sizes(const std::vector<NamedSize>& sizes, std::uint64_t free_bytes, std::uint32_t sm_count)
    : values_{{"free_bytes", static_cast<std::int64_t>(free_bytes)}, {"sm_count", sm_count}} {
  for (const NamedSize& size : sizes) values_.insert_or_assign(size.name, value(size.value));
}

std::int64_t Sizes::value(const Quantity& quantity) const {
  const auto* text = std::get_if<std::string>(&quantity);
  return text != nullptr ? expr::evaluate(*text, values_) : std::get<std::int64_t>(quantity);
}

}  // namespace ptxtune::worker
