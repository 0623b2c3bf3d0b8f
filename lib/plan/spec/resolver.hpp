#pragma once

#include <cstdint>
#include <string_view>

#include "spec/kernel_spec.hpp"

namespace ptxtune::spec {

/// Turns a spec's formulas into the numbers and bytes of one configuration. Errors name the place and the
/// configuration.
class Resolver {
 public:
  /// The arguments must outlive it.
  Resolver(const KernelSpec& kernel, const Constants& constants, const Config& config)
      : kernel_(kernel), constants_(constants), config_(config) {}

  [[nodiscard]] std::int64_t integer(const Formula& formula) const;
  /// An integer that may not be negative; `what` names it in the message.
  [[nodiscard]] std::uint64_t amount(const Formula& formula, std::string_view what) const;
  /// True when it reads `sm_count`, so that only the runner can work it out.
  [[nodiscard]] bool needs_device(const Formula& formula) const;
  /// As a Quantity's expression.
  [[nodiscard]] std::string for_runner(const Formula& formula) const;
  /// With the value of each dimension in it, and of each constant in its template arguments.
  [[nodiscard]] std::string entry(const std::string& name) const;
  [[nodiscard]] Arg argument(const ValueSpec& value) const;
  /// As a C compiler lays it out.
  [[nodiscard]] Record record(const ValueSpec& value) const;
  /// Why the first of the descriptors that it has made cannot work, if one cannot.
  [[nodiscard]] const std::optional<std::string>& unfit_descriptor() const { return unfit_descriptor_; }
  [[nodiscard]] const BufferSpec& buffer_named(const std::string& name, const Place& place) const;
  [[nodiscard]] std::size_t alignment_of(const ValueSpec& value) const;

 private:
  [[nodiscard]] Patch descriptor(const DescriptorSpec& spec, const Place& place) const;
  [[nodiscard]] std::vector<std::uint64_t> amounts(const std::vector<Formula>& formulas, std::string_view what) const;
  /// A ScalarArg, or a SizeArg.
  [[nodiscard]] Arg scalar(const ScalarSpec& spec) const;
  [[nodiscard]] BufferArg address(const AddressSpec& spec, const Place& place) const;
  void append(const ValueSpec& value, Record& record) const;
  [[noreturn]] void fail(const Formula& formula, std::string_view message) const;

  const KernelSpec& kernel_;
  const Constants& constants_;
  const Config& config_;
  mutable std::optional<std::string> unfit_descriptor_;
};

/// Whether the value depends on the configuration, which is so when it reads a name that is not a constant.
bool varies(const Formula& formula, const Constants& constants);
bool varies(const ValueSpec& value, const Constants& constants);

}  // namespace ptxtune::spec
