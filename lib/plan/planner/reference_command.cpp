#include "planner/reference_command.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <deque>
#include <future>
#include <set>

#include "arrays/elements.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/signals.hpp"
#include "base/temporary_folder.hpp"
#include "formats/data.hpp"
#include "formats/formulas_json.hpp"
#include "formats/input_sets.hpp"
#include "formats/resize.hpp"
#include "formats/serialize.hpp"
#include "input/json.hpp"
#include "input/json_node.hpp"
#include "planner/planner.hpp"

namespace ptxtune::planner {
namespace {

/// Rounds to a float type. Throws InputError for a value that an integer type does not hold.
std::string converted(std::string_view elements, ElementType from, ElementType to) {
  const std::size_t count = elements.size() / size_of(from);
  std::string result(count * size_of(to), '\0');
  for (std::size_t i = 0; i < count; ++i) {
    Bits bits = element_at(elements, size_of(from), i);
    const bool is_int64 = !is_float(from) && (is_signed_integer(from) || bits <= INT64_MAX);
    bits = is_int64 ? to_bits(to, to_int64(from, bits)) : to_bits(to, to_double(from, bits));
    std::memcpy(&result[i * size_of(to)], &bits, size_of(to));
  }
  return result;
}

std::uint64_t length_of(const Buffer& buffer) { return static_cast<std::uint64_t>(std::get<std::int64_t>(buffer.len)); }

struct OutOfPatience {};

/// One run of the program.
class Evaluation {
 public:
  Evaluation(const ReferenceProgram& program, std::vector<Buffer> buffers)
      : command_(program.command), caller_(program.caller), buffers_(std::move(buffers)) {}

  void write_inputs(const ProblemValues& problem, const PlanFolder& plan_folder) const {
    write_file(inputs_ / "problem.json", format_json(as_json(problem)));
    for (const Buffer& buffer : buffers_) {
      // Addresses and the number of SMs mean nothing off the device, and a name with a dot is the planner's own.
      if (std::holds_alternative<std::monostate>(buffer.init) || std::holds_alternative<Record>(buffer.init) ||
          buffer.name.find('.') != std::string::npos || !std::holds_alternative<std::int64_t>(buffer.len)) {
        continue;
      }
      const ElementType type = is_foreign_to_numpy(buffer.type) ? ElementType::kF32 : buffer.type;
      std::string bytes = initial_bytes(buffer, length_of(buffer), plan_folder);
      if (type != buffer.type) bytes = converted(bytes, buffer.type, type);
      write_file(inputs_ / (buffer.name + ".npy"), bytes.insert(0, npy_header(type, {length_of(buffer)})));
    }
  }

  /// With `patience`, it is asked about a size that it may not have been written for. It may then never end, and what
  /// it prints would only alarm.
  void run(std::optional<Seconds> patience = std::nullopt) const {
    fs::create_directory(outputs_);
    if (command_.is_the_caller()) return ask_caller();
    const Fd no_input = memory_file("stdin");
    // Standard output is for results, so what the program prints goes with the logs.
    Command command{.argv = command_.arguments,
                    .descriptors = {{STDIN_FILENO, no_input.get()}, {STDOUT_FILENO, STDERR_FILENO}},
                    .folder = command_.folder};
    const Fd sink = memory_file("output");
    if (patience)
      command.descriptors = {{STDIN_FILENO, no_input.get()}, {STDOUT_FILENO, sink.get()}, {STDERR_FILENO, sink.get()}};
    command.argv.insert(command.argv.end(), {inputs_.string(), outputs_.string()});
    std::optional<Process> process;
    try {
      process.emplace(command);
    } catch (const MachineError& error) {
      command_.place.fail("{}; the reference command runs without a shell, in the spec's folder", error.what());
    }
    std::optional<ExitStatus> status;
    constexpr int kWaitsInASecond = 50;
    for (int waits = 1; !(status = process->wait_for(Seconds(1.0 / kWaitsInASecond))); ++waits) {
      throw_if_interrupted();
      if (patience && waits > patience->count() * kWaitsInASecond) throw OutOfPatience{};
      if (waits == kWaitsInASecond && !patience)
        log::info("running the reference command: {}", fmt::join(command_.arguments, " "));
    }
    if (status->code != 0) {
      command_.place.fail(
          "the reference command ended with {}. Its last two arguments are the folders of its inputs and outputs",
          status->describe());
    }
  }

  /// What the program wrote for the check, as elements of its buffer.
  [[nodiscard]] std::string output(const ValuesCheck& check) const {
    const Buffer& buffer = named(check.buffer);
    const std::string name = buffer.name + ".npy";
    if (!fs::exists(outputs_ / name)) {
      command_.place.fail("the reference command wrote no {} to the folder that is its last argument", name);
    }
    return command_.place.blame([&] {
      Array array = parse_npy(read_file(outputs_ / name), name);
      require_length(check, array.bytes.size() / size_of(array.type));
      if (stored_alike(array.type, buffer.type)) return std::move(array.bytes);
      try {
        return converted(array.bytes, array.type, buffer.type);
      } catch (const InputError& error) {
        throw InputError("the reference command's {}: {}", name, error.what());
      }
    });
  }

  /// True when every element of an output is zero, NaN or what its buffer starts with.
  [[nodiscard]] bool is_blank(const ValuesCheck& check, std::string_view output, const PlanFolder& plan_folder) const {
    const Buffer& buffer = named(check.buffer);
    const std::size_t width = size_of(buffer.type);
    const bool has_init = !std::holds_alternative<std::monostate>(buffer.init);
    const std::string initial = has_init ? initial_bytes(buffer, length_of(buffer), plan_folder) : "";
    for (std::uint64_t i = 0; i < output.size() / width; ++i) {
      const Bits bits = element_at(output, width, i);
      const double value = to_double(buffer.type, bits);
      if (value != 0 && !std::isnan(value) && !(has_init && bits == element_at(initial, width, i))) return false;
    }
    return true;
  }

 private:
  void ask_caller() const {
    const Json folders{{"inputs", inputs_.string()}, {"outputs", outputs_.string()}};
    const std::optional<Json> answer = caller_({{"reference", folders}}, [] { return caught_signal() != 0; });
    throw_if_interrupted();
    std::optional<std::string> failure = "the caller has gone";
    if (answer) JsonNode(*answer, "the caller's answer").read("error", failure = std::nullopt);
    if (failure) command_.place.fail("{}", *failure);
  }

  [[nodiscard]] const Buffer& named(const std::string& name) const {
    return *std::ranges::find(buffers_, name, &Buffer::name);
  }

  void require_length(const ValuesCheck& check, std::uint64_t given) const {
    std::uint64_t compared = length_of(named(check.buffer));
    if (check.count) {
      const Buffer& counter = named(check.count->buffer);
      const auto* constant = counter.role == Role::kIn ? std::get_if<FillInit>(&counter.init) : nullptr;
      compared = constant != nullptr ? constant->value : std::min(compared, given);
    }
    if (given == compared) return;
    throw InputError("the reference command's {0}.npy has {1} elements, but {2} of '{0}' are compared", check.buffer,
                     given, compared);
  }

  const spec::CommandSpec& command_;
  const Caller& caller_;
  std::vector<Buffer> buffers_;
  TemporaryFolder folder_{"reference"};
  fs::path inputs_ = folder_.path() / "inputs";
  fs::path outputs_ = folder_.path() / "outputs";
};

/// The problems at which a kernel that passes everything is probed; see supervisor/coverage.hpp.
std::set<ProblemValues> usual_probes(const Plan& plan, const formulas::Formulas& formulas) {
  std::set<ProblemValues> problems;
  const auto add_all = [&](const ProblemValues& values) {
    try {
      problems.insert(moved_to(plan.problem, values, formulas));
    } catch (const InputError& error) {
      log::debug("no probe at {}: {}", config_text(values), error.what());
    }
  };
  const auto add = [&](const ProbedRange& range, std::int64_t value) { add_all({{range.constant, value}}); };
  add_all(other_floats(plan.problem));
  for (std::size_t which = 0; which < kValuesOfAStep; ++which) {
    ProblemValues all_at_once;
    for (const ProbedRange& range : plan.probes.ranges) {
      const std::vector<std::int64_t> odd = awkward_values(range.around, 1, range.to);
      if (!range.start_only && which < odd.size()) all_at_once[range.constant] = odd[which];
    }
    add_all(all_at_once);
  }
  for (const ProbedRange& range : plan.probes.ranges) {
    for (const std::int64_t step : range.steps) {
      const std::vector<std::int64_t> values = awkward_values(range.around, step, range.to);
      for (std::size_t at = 0; step <= kUsualStep && at < std::min(values.size(), kValuesOfAStep); ++at)
        add(range, values[at]);
    }
    for (const std::int64_t most : {std::int64_t{1}, std::int64_t{3}, past_a_large_tile(range, 1), range.to})
      add(range, odd_multiple_up_to(std::min(most, range.to), 1));
  }
  problems.erase(plan.problem);
  return problems;
}

}  // namespace

void take_expected_for_probes(const ReferenceProgram& program, const Candidate& candidate, Seconds usual, Plan& plan,
                              OutputFolder& folder) {
  constexpr std::size_t kMostAtOnce = 8;
  const std::optional<formulas::Formulas> formulas = formulas::formulas_of(plan, "the plan");
  if (!formulas) return;
  const PlanFolder files(folder.root());
  std::atomic<bool> is_stuck = false;
  const auto evaluate = [&](const ProblemValues& problem) {
    ExpectedAt expected{problem};
    const std::optional<std::vector<Buffer>> buffers = buffers_at({plan, *formulas}, candidate, problem);
    if (!buffers || is_stuck) return expected;
    try {
      const Evaluation evaluation(program, *buffers);
      evaluation.write_inputs(problem, files);
      evaluation.run(10 * usual + Seconds(3));
      for (const Check& check : plan.checks) {
        const auto& values = std::get<ValuesCheck>(check);
        expected.files[values.buffer] = folder.store_data(values.buffer + ".expected.bin", evaluation.output(values));
      }
    } catch (const InputError& error) {
      log::debug("the reference command has no answer at {}: {}", config_text(problem), error.what());
      expected.files.clear();
    } catch (const OutOfPatience&) {
      if (!is_stuck.exchange(true))
        log::warn("the reference command does not end at {}, so it is asked about no more sizes", config_text(problem));
    }
    return expected;
  };
  std::deque<std::future<ExpectedAt>> running;
  const auto collect_down_to = [&](std::size_t count) {
    for (; running.size() > count; running.pop_front()) {
      if (ExpectedAt one = running.front().get(); !one.files.empty()) plan.probes.expected.push_back(std::move(one));
    }
  };
  for (const ProblemValues& problem : usual_probes(plan, *formulas)) {
    collect_down_to(std::min<std::size_t>(core_count(), kMostAtOnce) - 1);
    running.push_back(std::async(std::launch::async, evaluate, problem));
  }
  collect_down_to(0);
}

void take_expected_values(const ReferenceProgram& program, const std::vector<Buffer>& buffers, Plan& plan,
                          OutputFolder& folder) {
  std::vector<ValuesCheck*> open;
  for (Check& check : plan.checks) {
    if (needs_reference(check)) open.push_back(&std::get<ValuesCheck>(check));
  }
  if (open.empty()) return;
  const PlanFolder files(folder.root());
  std::vector<bool> blank(open.size(), true);
  std::vector<std::string> planned;
  const auto evaluate = [&](InputSet inputs) {
    const Evaluation evaluation(program, with_inputs(buffers, inputs));
    evaluation.write_inputs(plan.problem, files);
    evaluation.run();
    std::vector<std::string> outputs;
    outputs.reserve(open.size());
    for (const ValuesCheck* check : open) outputs.push_back(evaluation.output(*check));
    // A program that does not look at its inputs knows only the one answer.
    if (inputs != InputSet::kPlanned && outputs == planned) return;
    if (inputs == InputSet::kPlanned) planned = outputs;
    for (std::size_t i = 0; i < open.size(); ++i) {
      blank[i] = blank[i] && evaluation.is_blank(*open[i], outputs[i], files);
      (inputs == InputSet::kPlanned ? open[i]->file : open[i]->other_files[inputs]) =
          folder.store_data(open[i]->buffer + ".expected.bin", outputs[i]);
    }
  };
  const auto evaluate_if_it_can = [&](InputSet inputs) {
    try {
      if (has_inputs(buffers, inputs)) evaluate(inputs);
    } catch (const InputError& error) {
      log::info("the audit will leave out {}: {}", describe(inputs), error.what());
    }
  };
  evaluate(InputSet::kPlanned);
  std::ranges::for_each(kHarderSets, evaluate_if_it_can);
  for (const InputSet inputs : kLivelierSets) {
    if (std::ranges::count(blank, true) > 0) evaluate_if_it_can(inputs);
  }
}

}  // namespace ptxtune::planner
