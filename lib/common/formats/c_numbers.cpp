#include "formats/c_numbers.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

#include "base/text.hpp"

namespace ptxtune {
namespace {

std::optional<std::int64_t> literal(std::string_view written) {
  std::string digits = lower_case(written);
  std::erase(digits, '\'');
  digits.erase(digits.find_last_not_of("ul") + 1);
  const int base = digits.starts_with("0x") ? 16 : digits.starts_with("0b") ? 2 : digits.starts_with('0') ? 8 : 10;
  const char* const last = digits.data() + digits.size();
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data() + (base == 16 || base == 2 ? 2 : 0), last, number, base);
  return error == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

class Arithmetic {
 public:
  explicit Arithmetic(std::string_view text) : rest_(text) {}

  std::optional<std::int64_t> whole() {
    const std::int64_t value = shift();
    return failed_ || !trimmed(rest_).empty() ? std::nullopt : std::optional(value);
  }

 private:
  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n\\"), rest_.size())); }

  bool take(std::string_view sign) {
    skip_blanks();
    if (failed_ || !rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  std::int64_t shift() {
    std::int64_t value = sum();
    while (take("<<")) {
      const std::int64_t bits = sum();
      failed_ = failed_ || bits < 0 || bits > 62 || __builtin_mul_overflow(value, std::int64_t{1} << bits, &value);
    }
    return value;
  }

  std::int64_t sum() {
    std::int64_t value = product();
    for (bool adds = false; (adds = take("+")) || take("-");) {
      const std::int64_t term = product();
      failed_ |= adds ? __builtin_add_overflow(value, term, &value) : __builtin_sub_overflow(value, term, &value);
    }
    return value;
  }

  std::int64_t product() {
    std::int64_t value = operand();
    for (bool multiplies = false; (multiplies = take("*")) || take("/");) {
      const std::int64_t factor = operand();
      failed_ |= multiplies ? __builtin_mul_overflow(value, factor, &value) : factor <= 0;
      if (!multiplies && !failed_) value /= factor;
    }
    return value;
  }

  std::int64_t operand() {
    std::int64_t value = 0;
    if (take("-")) {
      failed_ |= __builtin_sub_overflow(0, operand(), &value);
    } else if (take("(")) {
      value = shift();
      failed_ |= !take(")");
    } else {
      const auto is_part = [](unsigned char c) { return std::isalnum(c) != 0 || c == '\''; };
      const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_part));
      rest_.remove_prefix(word.size());
      const std::optional<std::int64_t> number = word.starts_with('\'') ? std::nullopt : literal(word);
      failed_ |= !number;
      value = number.value_or(0);
    }
    return value;
  }

  std::string_view rest_;
  bool failed_ = false;
};

}  // namespace

std::optional<std::int64_t> c_integer(std::string_view text) {
  constexpr std::size_t kLongest = 200;  // It bounds the recursion.
  return text.size() > kLongest ? std::nullopt : Arithmetic(text).whole();
}

std::optional<double> c_float(std::string_view text) {
  text = text.substr(0, text.find_last_not_of("fFlL") + 1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_whole_text = error == std::errc() && end == text.data() + text.size();
  return is_whole_text && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

}  // namespace ptxtune
