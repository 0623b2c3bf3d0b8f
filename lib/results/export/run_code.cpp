#include "export/run_code.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "export/value_code.hpp"
#include "report/escape.hpp"
#include "spec/kernel_spec.hpp"

namespace ptxtune::ship {
namespace {

/// Writes a run in three parts: working out every number, setting the state that a run starts from, and launching.
class RunWriter {
 public:
  RunWriter(const Table& table, std::size_t index, LoadCode& load, std::set<std::string>& cautions)
      : kernel_(table.kernels[index]), index_(index), terms_(table.free_constants), load_(load), cautions_(cautions) {
    terms_.add_name(std::string(spec::kSmCount), "call.context.sm_count");
  }

  std::string write(const KernelCode& code) {
    for (const Fill& reset : code.resets) setting_ += fill(reset, "  ");
    for (const formulas::Buffer& buffer : kernel_.run.buffers) {
      if (buffer.contents) {
        write_contents(buffer.name, *buffer.contents);
      } else if (std::ranges::count(code.other_inits, buffer.name) > 0) {
        cautions_.insert(fmt::format("The launcher does not give the buffer {} its init; set it before each call.",
                                     report::identifier(buffer.name)));
      }
    }
    for (std::size_t at = 0; at < code.launches.size(); ++at) add_launch(at, code.launches[at]);
    const std::string measuring = fmt::format("  std::size_t bytes[{}] = {{}};\n  measure_{}(call, at, bytes);\n",
                                              kernel_.run.buffers.size(), index_);
    return fmt::format("{}{}{}{}{}{}}}\n\n", measure_function(), opening("run", "const CUdeviceptr* buffers"),
                       needs_sizes_ ? measuring : "", working_, setting_, launching_);
  }

 private:
  [[nodiscard]] std::string opening(std::string_view name, std::string_view last_parameter) const {
    return fmt::format(
        "inline void {}_{}(Call& call, [[maybe_unused]] const long long* at, [[maybe_unused]] {}) {{\n"
        "  [[maybe_unused]] int* const bad = &call.faults;\n",
        name, index_, last_parameter);
  }

  [[nodiscard]] std::string measure_function() const {
    std::string text = opening("measure", "std::size_t* bytes");
    for (const formulas::Buffer& buffer : kernel_.run.buffers) {
      text += fmt::format("  bytes[{}] = call.amount({});\n", values_.index_of(buffer.name),
                          terms_.integer(in_bytes(buffer.len, buffer.type)));
    }
    return text + "}\n\n";
  }

  std::string size_of_buffer(const std::string& buffer) {
    needs_sizes_ = true;
    return fmt::format("bytes[{}]", values_.index_of(buffer));
  }

  std::string fill(const Fill& one, std::string_view start) {
    return fmt::format("{}call.fill(buffers[{}], {}, {});\n", start, values_.index_of(one.buffer), one.byte,
                       size_of_buffer(one.buffer));
  }

  /// Declares an array with the value's bytes, and gives its name. `start` begins each statement that fills it.
  std::string declare(const formulas::Value& value, const std::string& start) {
    std::string name = fmt::format("value_{}", declared_++);
    working_ += fmt::format("  alignas(8) unsigned char {}[{}] = {{}};\n", name, value.bytes);
    for (const formulas::Field& field : value.fields) working_ += start + values_.put(field, name) + "\n";
    return name;
  }

  void write_contents(const std::string& buffer, const formulas::Value& contents) {
    const std::string size = size_of_buffer(buffer);
    const std::string value = declare(contents, "  ");
    working_ += fmt::format("  if ({} < sizeof {}) *bad = 1;\n", size, value);
    setting_ += fmt::format(
        "  call.write(buffers[{0}], {1}, sizeof {1});\n  call.fill(buffers[{0}] + sizeof {1}, 0, {2} - sizeof {1});\n",
        values_.index_of(buffer), value, size);
    cautions_.insert(fmt::format("Each call writes the buffer {}, so calls that may overlap need one each.",
                                 report::identifier(buffer)));
  }

  void add_symbol(const formulas::Symbol& symbol, std::size_t module, const std::string& start) {
    const auto* value = std::get_if<formulas::Value>(&symbol.value);
    const std::optional<std::string> bytes = value != nullptr ? constant_bytes(*value) : std::nullopt;
    const std::string variable =
        fmt::format("call.context.variables[{}]", load_.add_variable(module, symbol.name, bytes));
    if (bytes) return;
    cautions_.insert(fmt::format("Each call sets the variable {}, so calls that may overlap must give it one value.",
                                 report::identifier(symbol.name)));
    if (value != nullptr) {
      setting_ +=
          fmt::format("{0}call.write({1}.address, {2}, sizeof {2});\n", start, variable, declare(*value, start));
      return;
    }
    const auto& source = std::get<formulas::Address>(symbol.value);
    const std::string whole = size_of_buffer(source.buffer);
    const std::string skipped = fmt::format("skipped_{}", declared_++);
    working_ += fmt::format("  std::size_t {0} = 0;\n{1}{0} = call.amount({2});\n", skipped, start,
                            terms_.integer(source.offset));
    working_ += fmt::format("{0}*bad |= {1} > {2} || {2} - {1} > {3}.bytes;\n", start, skipped, whole, variable);
    setting_ += fmt::format("{0}call.copy({1}.address, buffers[{2}] + {3}, {4} - {3});\n", start, variable,
                            values_.index_of(source.buffer), skipped, whole);
  }

  [[nodiscard]] std::string axes(const formulas::Shape& shape) const {
    return fmt::format("{{{}, {}, {}}}", values_.count(shape[0]), values_.count(shape[1]), values_.count(shape[2]));
  }

  void add_launch(std::size_t at, const LaunchCode& code) {
    const formulas::Launch& launch = kernel_.run.launches[at];
    const bool sets_variables =
        std::ranges::any_of(kernel_.run.launches, [](const formulas::Launch& one) { return !one.symbols.empty(); });
    const std::size_t module = load_.add_module(code.cubin, sets_variables ? std::optional(index_) : std::nullopt);
    const std::size_t function = load_.add_function(module, code.entry, launch);
    std::string start = "  ";
    if (!launch.when.names().empty()) {
      working_ += fmt::format("  const bool takes_part_{} = {};\n", at, terms_.truth(launch.when));
      start = fmt::format("  if (takes_part_{}) ", at);
    }
    working_ += fmt::format("  Shape shape_{0}{{}};\n{1}shape_{0} = {{{2}, {3}, {4}, {5}, {6}, {7}}};\n", at, start,
                            axes(launch.grid), axes(launch.block), launch.cluster ? axes(*launch.cluster) : "{}",
                            values_.count(launch.shared_bytes, 0), terms_.truth(launch.cooperative),
                            terms_.truth(launch.programmatic));
    if (launch.blocks_per_sm) {
      working_ += fmt::format("{}call.fill_sms({}, shape_{}, {});\n", start, function, at,
                              values_.count(*launch.blocks_per_sm));
      if (launch.cluster || code.has_own_cluster)
        working_ += fmt::format("{}call.fit_clusters({}, shape_{});\n", start, function, at);
    }
    std::string arguments;
    for (const formulas::Value& argument : launch.args) arguments += declare(argument, start) + ", ";
    working_ += fmt::format("  void* arguments_{}[] = {{{}nullptr}};\n", at, arguments);
    for (const formulas::Symbol& symbol : launch.symbols) add_symbol(symbol, module, start);
    for (const Fill& one : launch.fills) launching_ += fill(one, start);
    launching_ += fmt::format("{0}call.launch({1}, shape_{2}, arguments_{2});\n", start, function, at);
  }

  const Kernel& kernel_;
  std::size_t index_;
  CTerms terms_;
  ValueCode values_{terms_, kernel_.run.buffers};
  LoadCode& load_;
  std::set<std::string>& cautions_;
  std::size_t declared_ = 0;
  bool needs_sizes_ = false;
  std::string working_;
  std::string setting_;
  std::string launching_;
};

}  // namespace

std::string run_code(const Table& table, std::size_t index, const KernelCode& code, LoadCode& load,
                     std::set<std::string>& cautions) {
  return RunWriter(table, index, load, cautions).write(code);
}

}  // namespace ptxtune::ship
