#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "launch/evaluator.hpp"
#include "space/space.hpp"
#include "spec/blueprint.hpp"
#include "spec/kernel_spec.hpp"

namespace ptxtune::spec {

/// A user's kernel, as the planner takes it.
class KernelBlueprint final : public Blueprint {
 public:
  KernelBlueprint(KernelSpec kernel, Constants constants);

  /// With the space that it is tuned over, shared() gives the plan its `formulas` and `probes`.
  void keep_formulas(space::Definition space) { space_ = std::move(space); }

  Plan shared(const StoreData& store) override;
  [[nodiscard]] Recipe recipe(const Config& config) const override;
  [[nodiscard]] std::vector<Arch> architectures() const override { return architectures_; }
  [[nodiscard]] Place launch_place(const Config& config, std::size_t launch) const override;
  [[nodiscard]] const ReferenceSpec* reference() const override {
    return kernel_.check.reference ? &*kernel_.check.reference : nullptr;
  }
  [[nodiscard]] Recipe reference_recipe(const ReferenceSpec& reference) const override;
  [[nodiscard]] const CommandSpec* reference_command() const override {
    return kernel_.check.command ? &*kernel_.check.command : nullptr;
  }
  [[nodiscard]] const CommandSpec* compile_command() const override {
    return kernel_.command ? &*kernel_.command : nullptr;
  }

 private:
  /// Requires its files, and puts its project's flags before its options.
  void open(SourceSpec& source);
  [[nodiscard]] Unit unit_for(const SourceSpec& source, const Config& config) const;
  /// Empty unless an input is sized per candidate, which leaves it out of the shared buffers and their digest.
  [[nodiscard]] std::string varying_inputs_digest(const Plan& plan) const;
  [[nodiscard]] Recipe recipe_of(const std::vector<LaunchSpec>& launches, const Config& config) const;
  void store_initial_data(BufferSpec& buffer, const StoreData& store) const;
  /// Puts the float constants' values in place of their names, which only the plan's formulas keep.
  void write_out_floats();
  [[nodiscard]] Work work(const formulas::Evaluator& evaluator, bool per_candidate) const;

  KernelSpec kernel_;
  Constants constants_;
  std::optional<space::Definition> space_;
  std::vector<Arch> architectures_;
  compile::Words in_entries_;  ///< The words of every launch's `entry`.
};

}  // namespace ptxtune::spec
