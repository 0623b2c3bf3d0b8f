#pragma once

#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "planner/builder.hpp"
#include "planner/compile_command.hpp"
#include "spec/settle.hpp"

namespace ptxtune::planner {

/// A Planner's work on one problem: its inputs, its reference and its candidates.
class ProblemPlanner {
 public:
  /// Reads the inputs. Both arguments must outlive it.
  ProblemPlanner(const spec::Settled& settled, Workshop& shop);

  [[nodiscard]] std::vector<Arch> project_architectures() const { return blueprint_->architectures(); }
  [[nodiscard]] bool checks_nothing() const { return head_.checks.empty() && head_.conditions.empty(); }
  [[nodiscard]] bool has_compile_command() const { return blueprint_->compile_command() != nullptr; }
  /// The recipes by which a source's compiler is chosen.
  [[nodiscard]] std::optional<Recipe> probe(std::size_t number) const;

  /// Starts on the reference.
  void begin(const std::string& arch);
  void submit(Config config, std::function<void(Built)> done);
  /// `is_home` where the probes of its family start from this problem.
  Plan head(bool is_home);
  /// Without the reference.
  [[nodiscard]] const Plan& shared() const { return head_; }
  [[nodiscard]] bool has_reference_command() const { return blueprint_->reference_command() != nullptr; }
  [[nodiscard]] const std::string& code_digest() const { return code_digest_; }

 private:
  [[nodiscard]] Order order_for(Config config) const;
  [[nodiscard]] std::optional<Order> named_reference_order() const;
  [[nodiscard]] const spec::ReferenceSpec* named_reference() const;
  [[nodiscard]] std::optional<PlainReference> plain_reference() const;
  [[nodiscard]] Config first_to_build() const;
  [[nodiscard]] Reference reference_of(Candidate candidate) const;
  std::future<Built> start(Order order);
  std::optional<Built> first_candidate();

  const spec::Settled& settled_;
  Workshop& shop_;
  Plan head_;
  std::map<Config, std::uint32_t> listed_;  ///< Places in the spec's `configs`, which a plan has in ascending order.
  std::string code_digest_;
  std::unique_ptr<Blueprint> blueprint_;
  std::unique_ptr<CompileCommand> command_;
  std::unique_ptr<Builder> builder_;
  std::future<Built> reference_;
};

}  // namespace ptxtune::planner
