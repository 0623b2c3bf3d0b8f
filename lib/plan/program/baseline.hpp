#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "capture/take.hpp"
#include "program/aftermath.hpp"
#include "program/script.hpp"
#include "spec/blueprint.hpp"
#include "spec/spec.hpp"

namespace ptxtune::program {

/// The recording of the program as written. It gives a plan its buffers and expected outputs, and other
/// configurations' recordings are laid over it.
class Baseline {
 public:
  struct Sources {
    const spec::ProgramSpec& program;
    const Survey& written;
    std::vector<const Survey*> others;
    std::vector<ScriptedScene> script;
    Arch gpu;
    std::filesystem::path scratch;  ///< For files of code.
  };

  /// Throws InputError where nothing could be checked, or the spec names a buffer that there is not.
  Baseline(Sources sources, capture::Trace trace);
  Baseline(const Baseline&) = delete;
  Baseline& operator=(const Baseline&) = delete;
  ~Baseline() = default;

  [[nodiscard]] const capture::Trace& trace() const { return trace_; }
  /// Its buffers and checks.
  [[nodiscard]] Plan shared(const capture::Store& store, const StoreData& store_bytes) const;
  [[nodiscard]] ResultRules result_rules() const;
  /// `second_run` records the program as written once more. It is called only where an input differs, to tell data that
  /// is new in each run, which is then replaced by ours, from data that the configuration lays out in its own way.
  [[nodiscard]] Recipe recipe(const capture::Trace& trace, const capture::Store& store,
                              const std::function<const capture::Trace&()>& second_run) const;

 private:
  [[nodiscard]] std::string suffix_of(std::size_t scene) const;
  void take_settings();
  [[nodiscard]] std::set<std::string> observed_in(std::size_t scene) const;
  [[nodiscard]] bool is_passed_on(std::size_t scene, const capture::Part& part) const;
  [[nodiscard]] std::uint64_t bytes_that_count(std::size_t scene, const capture::Part& part) const;
  void settle_roles(std::size_t scene);
  /// For each of a configuration's parts, ours; null for none.
  [[nodiscard]] std::vector<const capture::Part*> counterparts(std::size_t scene, const capture::Take& take,
                                                               const capture::RecordedScene& recorded) const;
  void copy_unsteady_parameters(std::size_t scene, const capture::Trace& trace, capture::RecordedScene& recorded) const;
  [[nodiscard]] Unit unit_for(const capture::ModuleCode& code) const;

  Sources from_;
  capture::Trace trace_;
  std::vector<capture::Take> takes_;
  std::map<std::string, Role> roles_;
};

}  // namespace ptxtune::program
