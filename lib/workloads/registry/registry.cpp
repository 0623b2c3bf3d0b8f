#include "workloads/registry/registry.hpp"

#include <map>

#include "base/error.hpp"
#include "base/files.hpp"
#include "spec/kernel_blueprint.hpp"
#include "spec/substitution.hpp"
#include "spec/toml_spec.hpp"
#include "workloads/epistemic/blueprint.hpp"
#include "workloads/ifds/blueprint.hpp"
#include "workloads/resident/blueprint.hpp"
#include "workloads/resident/rules/souffle/translate.hpp"
#include "workloads/resident/space.hpp"

namespace ptxtune::workloads {
namespace {

using MakeBlueprint = std::unique_ptr<Blueprint> (*)(const WorkloadRequest&);

MakeBlueprint maker_of(const spec::WorkloadSpec& workload) {
  const std::map<std::string, MakeBlueprint> makers{
      {"epistemic", epistemic::make_blueprint},
      {"ifds", ifds::make_blueprint},
      {"resident", resident::make_blueprint},
  };
  std::vector<std::string> kinds;
  kinds.reserve(makers.size());
  for (const auto& [kind, maker] : makers) kinds.push_back(kind);
  return makers.at(workload.table.at("kind").one_of(kinds));
}

/// share/ptxtune/ptx of an installation, or the checkout's ptx/ for a program in its build folder.
fs::path kernel_folder() {
  const fs::path prefix = executable_path().parent_path().parent_path();
  const fs::path installed = prefix / "share/ptxtune/ptx";
  for (const fs::path& folder :
       {installed, prefix / "ptx", prefix.parent_path() / "ptx", fs::path(PTXTUNE_BUILT_FROM) / "ptx"}) {
    if (std::error_code missing; fs::is_directory(folder / "ifds", missing)) return folder;
  }
  throw MachineError("cannot find the shipped kernels in {}; keep share/ beside the program's bin/",
                     installed.string());
}

WorkloadRequest request_for(const spec::Spec& spec, const spec::WorkloadSpec& workload) {
  return {.table = workload.table,
          .spec_folder = spec.file.parent_path(),
          .input = workload.input,
          .problem = spec.space.constants,
          .dims = spec.space.dimensions,
          .kernel_folder = kernel_folder(),
          .already_read = workload.already_read};
}

/// A workload's blueprint, with what the spec adds to any workload.
class WorkloadBlueprint final : public Blueprint {
 public:
  WorkloadBlueprint(const spec::Spec& spec, const spec::WorkloadSpec& workload)
      : own_(maker_of(workload)(request_for(spec, workload))),
        options_(workload.options),
        constants_(spec.space.constants),
        file_(spec.file.string()) {}

  Plan shared(const StoreData& store) override { return own_->shared(store); }
  [[nodiscard]] Recipe recipe(const Config& config) const override {
    Recipe made = own_->recipe(config);
    const std::vector<std::string> options = spec::substitute_options(options_, {constants_, config});
    for (Unit& unit : made.units) {
      unit.options.insert(unit.options.end(), options.begin(), options.end());
      unit.hints.listed = true;
    }
    return made;
  }
  [[nodiscard]] std::optional<PlainReference> plain_reference() const override { return own_->plain_reference(); }
  [[nodiscard]] spec::Place launch_place(const Config& /*config*/, std::size_t /*launch*/) const override {
    return file_;
  }

 private:
  std::unique_ptr<Blueprint> own_;
  std::vector<std::string> options_;
  Constants constants_;
  spec::Place file_;
};

}  // namespace

bool is_datalog_file(const fs::path& file) { return resident::rules::souffle::is_program_file(file); }

std::vector<spec::Spec> specs_of_datalog(const fs::path& file, const spec::Settings& settings) {
  std::vector<spec::Spec> specs = spec::parse_toml_spec("workload = { kind = 'resident', rules = '' }", file, settings);
  for (spec::Spec& spec : specs) {
    // No message may show that line, which the user did not write.
    spec::Node& table = std::get<spec::WorkloadSpec>(spec.subject).table;
    table.place = table.key_place = Place(file.string());
    for (spec::Node& member : table.children) {
      member.place = member.key_place = table.place;
      if (member.key == "rules") member.value = file.filename().string();
    }
  }
  return specs;
}

void complete_specs(std::vector<spec::Spec>& specs, const spec::Overrides& overrides) {
  std::shared_ptr<const resident::Query> first;
  for (spec::Spec& spec : specs) {
    auto* workload = std::get_if<spec::WorkloadSpec>(&spec.subject);
    if (workload == nullptr || maker_of(*workload) != resident::make_blueprint) return;
    resident::add_set_constants(spec, overrides.settings);
    if (!resident::space_needs_data(spec, overrides.settings)) {
      resident::complete_space(spec, overrides.settings, nullptr);
      continue;
    }
    // The problems of a sweep have one space.
    if (!first) {
      if (overrides.input) workload->input = overrides.input;
      workload->already_read = first = resident::query_of(request_for(spec, *workload));
    }
    resident::complete_space(spec, overrides.settings, first.get());
  }
}

std::unique_ptr<Blueprint> make_blueprint(const spec::Spec& spec) {
  if (const auto* workload = std::get_if<spec::WorkloadSpec>(&spec.subject))
    return std::make_unique<WorkloadBlueprint>(spec, *workload);
  auto kernel = std::make_unique<spec::KernelBlueprint>(std::get<spec::KernelSpec>(spec.subject), spec.space.constants);
  kernel->keep_formulas(spec.space);
  return kernel;
}

std::string schedule_of_rules(const spec::Spec& spec, const Config& config) {
  const auto* workload = std::get_if<spec::WorkloadSpec>(&spec.subject);
  if (workload == nullptr || workload->table.find("rules") == nullptr)
    throw InputError("{} has no rules under [workload], so there is no schedule to print", spec.file.string());
  return resident::query_of(request_for(spec, *workload))->text(config);
}

}  // namespace ptxtune::workloads
