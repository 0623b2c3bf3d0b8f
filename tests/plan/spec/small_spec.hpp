#pragma once

#include <string>
#include <vector>

#include "spec/kernel_blueprint.hpp"
#include "spec/settle.hpp"
#include "spec/toml_spec.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune::spec {

inline constexpr std::string_view kSmallSpec = R"([kernel]
name = "k"
source = "k.cu"
[problem]
n = 64
[space.dims]
B = [32, 16]
A = [1, 2]
[buffers]
x = { type = "f32", len = "n", role = "in", init = "random" }
y = { type = "f32", len = "n", role = "out" }
[[launch]]
grid = "n / B"
block = "B"
args = ["y", "x"]
)";

/// kSmallSpec with `from` replaced, or with `to` added when `from` is empty, in a folder with its source.
class SmallSpec {
 public:
  explicit SmallSpec(const std::string& from = "", const std::string& to = "") : text_(kSmallSpec) {
    text_.replace(from.empty() ? text_.size() : text_.find(from), from.size(), to);
    folder.write("k.cu", "");
  }

  [[nodiscard]] Settled settled(const std::vector<std::string>& assignments = {}) const {
    return all_settled(assignments).front();
  }

  [[nodiscard]] std::vector<Settled> all_settled(const std::vector<std::string>& assignments) const {
    const Overrides overrides{parse_settings(assignments)};
    return settle(read_toml_spec(folder.write("s.toml", text_), overrides.settings), overrides);
  }

  [[nodiscard]] KernelBlueprint blueprint() const {
    const Spec spec = settled().spec;
    return {std::get<KernelSpec>(spec.subject), spec.space.constants};
  }

  /// Stored data comes back as its own bytes, in place of a path.
  [[nodiscard]] Plan plan() const {
    return blueprint().shared([](std::string_view /*name*/, std::string_view bytes) { return std::string(bytes); });
  }

  [[nodiscard]] Recipe recipe(std::int64_t block = 32) const {
    return blueprint().recipe({{"A", std::int64_t{2}}, {"B", block}});
  }

  [[nodiscard]] std::string error() const {
    return test::input_error_of([&] { return std::pair(plan(), recipe()); });
  }

  test::TempDir folder;

 private:
  std::string text_;
};

}  // namespace ptxtune::spec
