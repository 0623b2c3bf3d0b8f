#include "workloads/ifds/blueprint.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "workloads/common/parts.hpp"
#include "workloads/ifds/dispatch_plan.hpp"
#include "workloads/ifds/reader.hpp"
#include "workloads/ifds/reference.hpp"

namespace ptxtune::ifds {
namespace {

class IfdsBlueprint final : public Blueprint {
 public:
  IfdsBlueprint(const fs::path& input, fs::path sources)
      : problem_(read_problem(input)),
        dispatch_(plan_dispatch(problem_, input.string())),
        sources_(std::move(sources)) {}

  Plan shared(const StoreData& store) override {
    Plan plan;
    const Shape& shape = problem_.shape;
    plan.problem = {{"procs", shape.procs}, {"blocks", shape.blocks}, {"facts", shape.facts}};
    plan.inputs = static_input_key(dispatch_, problem_);
    plan.workload = {{"kind", "ifds"}, {"dispatch_plan", describe(dispatch_)}, {"static_input_key", plan.inputs}};
    const std::uint64_t input_words = add_rule_buffers(plan, store);
    for (Buffer& buffer : dispatch_.device_buffers()) plan.buffers.push_back(std::move(buffer));

    const GraphDigests expected = reference_digests(problem_);
    const DeviceValue col_len{.buffer = "col_len"};
    plan.work.bytes = sizeof(std::uint32_t) * (input_words + dispatch_.row_ptr_words + expected.col_len + 1);
    plan.trace = {{.path = "col_len", .source = col_len}};
    plan.conditions = {
        {.name = "edge_count",
         .require = fmt::format("col_len == {}", expected.col_len),
         .message = fmt::format("col_len is {{col_len}}, but the graph has {} edges", expected.col_len)}};
    plan.checks = {DigestCheck{"row_ptr", expected.row_ptr}, DigestCheck{"col_idx", expected.col_idx, col_len}};
    plan.outputs = {{"row_ptr", {"row_ptr"}}, {"col_idx", {"col_idx"}, col_len}};
    return plan;
  }

  [[nodiscard]] Recipe recipe(const Config& config) const override {
    return dispatch_.program(tuning_of(config), sources_);
  }

 private:
  /// Returns the words that they hold.
  std::uint64_t add_rule_buffers(Plan& plan, const StoreData& store) const {
    std::uint64_t words = 0;
    for (std::size_t list = 0; list < list_kinds().size(); ++list) {
      const ListKind& kind = list_kinds()[list];
      for (std::size_t column = 0; column < kind.columns.size(); ++column) {
        Column cells = (problem_.*kind.list).columns[column];
        words += cells.size();
        cells.resize(dispatch_.field_words()[list]);
        plan.buffers.push_back(
            workloads::input_buffer(kind.buffer_name(column), ElementType::kU32, bytes_of(cells), store));
      }
    }
    return words;
  }

  Problem problem_;
  DispatchPlan dispatch_;
  fs::path sources_;
};

}  // namespace

std::unique_ptr<Blueprint> make_blueprint(const WorkloadRequest& request) {
  workloads::check_request(request, settings(), {});
  if (!request.input) {
    throw InputError("{}: the ifds workload needs its rules; set input = \"FOLDER\" here, or pass --input FOLDER",
                     request.place());
  }
  return std::make_unique<IfdsBlueprint>(*request.input, request.kernel_folder / "ifds");
}

}  // namespace ptxtune::ifds
