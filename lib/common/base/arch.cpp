#include "base/arch.hpp"

#include "base/error.hpp"

namespace ptxtune {

Arch::Arch(std::string_view text) {
  for (const char c : text) {
    if (c >= '0' && c <= '9' && number_ < 1000) number_ = 10 * number_ + (c - '0');
  }
  if (text.ends_with('a') || text.ends_with('f')) suffix_ = text.back();
}

Arch Arch::parse(std::string_view text) {
  Arch arch(text);
  if (arch.number_ >= 10 && arch.number_ < 1000 && (text == arch.name() || text == arch.virtual_name())) return arch;
  throw InputError("'{}' is not an architecture; write it like sm_90 or sm_90a", text);
}

bool Arch::runs_on(const Arch& gpu) const {
  if (number_ == gpu.number_) return true;
  if (number_ > gpu.number_ || is_exact()) return false;
  // A family is the later GPUs of one major version. 10.1, since renamed 11.0, belongs to none of the others.
  constexpr int kThor = 101;
  return !is_specific() || (number_ / 10 == gpu.number_ / 10 && number_ != kThor && gpu.number_ != kThor);
}

std::string Arch::capability() const { return number_ == 0 ? "" : fmt::format("{}.{}", number_ / 10, number_ % 10); }

std::string Arch::spelt(std::string_view prefix) const {
  return number_ == 0 ? "" : fmt::format("{}{}{}", prefix, number_, suffix_);
}

}  // namespace ptxtune
