#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "launch/formulas.hpp"

namespace ptxtune::formulas {

/// Turns formulas into the numbers and bytes of one configuration. What reads `sm_count` is left to the runner, unless
/// that is among the values. Each InputError names the term's place and the configuration.
class Evaluator {
 public:
  /// The arguments must outlive it.
  template <std::derived_from<Buffer> AnyBuffer>
  Evaluator(const std::vector<AnyBuffer>& buffers, const Constants& constants, const Config& config)
      : find_buffer_([&buffers](const std::string& name) -> const Buffer* {
          const auto found = std::ranges::find(buffers, name, &Buffer::name);
          return found != buffers.end() ? &*found : nullptr;
        }),
        values_{constants, config} {}

  [[nodiscard]] std::int64_t integer(const Term& term) const;
  /// An integer that may not be negative; `what` names it in the message.
  [[nodiscard]] std::uint64_t amount(const Term& term, std::string_view what) const;
  [[nodiscard]] bool takes_part(const Launch& launch) const { return integer(launch.when) != 0; }
  /// Its `entry` and its symbols' names stay as they were written.
  ptxtune::Launch launch(const Launch& symbolic);
  ptxtune::Buffer buffer(const Buffer& symbolic);

  /// Why no GPU takes what it has made: the first number that no launch holds, else the first unfit descriptor.
  [[nodiscard]] const std::optional<std::string>& over_limit() const {
    return unfit_number_ ? unfit_number_ : unfit_descriptor_;
  }

 private:
  struct FieldEvaluator;

  [[nodiscard]] bool needs_device(const Term& term) const;
  [[nodiscard]] const Buffer& buffer_at(const Address& address) const;
  std::uint32_t count(const Term& term, std::int64_t least, std::string_view what, std::string_view axis = "");
  /// A ScalarArg, or a SizeArg.
  [[nodiscard]] Arg scalar(const Scalar& symbolic) const;
  [[nodiscard]] BufferArg address(const Address& symbolic) const;
  template <typename Concrete, typename Symbolic>
  Patch descriptor(const Symbolic& symbolic);
  Record record(const Value& value);
  Arg argument(const Value& value);
  [[noreturn]] void fail(const Term& term, std::string_view message) const;

  std::function<const Buffer*(const std::string&)> find_buffer_;
  expr::Values values_;
  std::optional<std::string> unfit_number_;
  std::optional<std::string> unfit_descriptor_;
};

}  // namespace ptxtune::formulas
