#include "export/run_code.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "export/templates.hpp"
#include "export/value_code.hpp"
#include "report/escape.hpp"

namespace ptxtune::exporter {
namespace {

/// Spells a field of a launch for the `Shape` of templates/call.inc. Its type in a candidate says what it is. Empty for
/// one that is not set, and for the lists, which no Shape holds.
struct ShapeCode {
  const CTerms& terms;
  const ValueCode& values;

  std::string operator()(const formulas::Term& term, bool /*kind*/) const { return terms.truth(term); }
  std::string operator()(const formulas::Term& term, std::uint32_t /*kind*/) const { return values.count(term, 0); }
  std::string operator()(const std::optional<formulas::Term>& term, std::uint32_t /*kind*/) const {
    return term ? values.count(*term) : "";
  }
  std::string operator()(const formulas::Axes& axes, const Dim3& /*kind*/) const {
    return fmt::format("{{{}, {}, {}}}", values.count(axes[0]), values.count(axes[1]), values.count(axes[2]));
  }
  std::string operator()(const std::optional<formulas::Axes>& axes, const std::optional<Dim3>& /*kind*/) const {
    return axes ? (*this)(*axes, Dim3()) : "";
  }
  template <typename Symbolic, typename Concrete>
  std::string operator()(const std::vector<Symbolic>& /*list*/, const std::vector<Concrete>& /*kind*/) const {
    return "";
  }
};

/// Statements for the three parts of templates/run.inc.
struct RunParts {
  std::string working;
  std::string setting;
  std::string launching;
};

class RunWriter {
 public:
  RunWriter(const Table& table, std::size_t index, LoadCode& load, std::set<std::string>& cautions)
      : kernel_(table.kernels[index]), index_(index), terms_(table.free_constants()), load_(load), cautions_(cautions) {
    terms_.add_name(std::string(formulas::kSmCount), "call.sm_count()");
    std::size_t at = 0;
    for (const auto& constant : table.floats()) terms_.add_float(constant.first, fmt::format("call.floats[{}]", at++));
  }

  std::string write(const KernelCode& code) {
    std::string sizes;
    for (const Fill& reset : code.resets) whole_.setting += fill(reset);
    for (const InitialValue& one : code.initial_values) {
      whole_.setting += fill_in(
          "fill_elements",
          {{"buffer", sized(one.buffer)}, {"bits", fmt::format("{:#x}ULL", one.bits)}, {"width", size_of(one.type)}});
    }
    for (const formulas::Buffer& buffer : kernel_.run.buffers) {
      sizes += fill_in("buffer_size", {{"buffer", values_.index_of(buffer.name)},
                                       {"bytes", values_.amount(in_bytes(buffer.len, buffer.type))}});
      if (buffer.contents) {
        add_contents(buffer.name, *buffer.contents);
      } else if (std::ranges::count(code.other_inits, buffer.name) > 0) {
        cautions_.insert(fmt::format("The launcher does not give the buffer {} its init; set it before each call.",
                                     report::identifier(buffer.name)));
      }
    }
    for (std::size_t at = 0; at < code.launches.size(); ++at) add_launch(at, code.launches[at]);
    const Blanks measuring{{"kernel", index_}, {"buffer_count", kernel_.run.buffers.size()}};
    return fill_in("run", {{"kernel", index_},
                           {"sizes", sizes},
                           {"measuring", needs_sizes_ ? fill_in("measuring", measuring) : ""},
                           {"working", whole_.working},
                           {"setting", whole_.setting},
                           {"launching", whole_.launching}});
  }

 private:
  /// The buffer's index, for a statement that reads its size.
  std::size_t sized(const std::string& buffer) {
    needs_sizes_ = true;
    return values_.index_of(buffer);
  }

  std::string fill(const Fill& one) { return fill_in("fill", {{"buffer", sized(one.buffer)}, {"byte", one.byte}}); }

  /// Declares an array, has `parts` fill it with the value's bytes, and gives its name.
  std::string declare(const formulas::Value& value, RunParts& parts) {
    std::string name = fmt::format("value_{}", declared_++);
    whole_.working += fill_in("value", {{"value", name}, {"bytes", value.bytes}});
    for (const formulas::Field& field : value.fields) parts.working += values_.put(field, name);
    return name;
  }

  void add_contents(const std::string& buffer, const formulas::Value& contents) {
    const Blanks blanks{{"buffer", sized(buffer)}, {"value", declare(contents, whole_)}};
    whole_.working += fill_in("check_contents", blanks);
    whole_.setting += fill_in("set_contents", blanks);
    cautions_.insert(fmt::format("Each call writes the buffer {}, so calls that may overlap need one each.",
                                 report::identifier(buffer)));
  }

  void add_symbol(const formulas::Symbol& symbol, std::size_t module, const LaunchCode& code, RunParts& parts) {
    const std::optional<std::string> bytes = code.changes_symbols ? std::nullopt : constant_bytes(symbol.value);
    const std::size_t variable = load_.add_variable(module, symbol.name, bytes);
    if (bytes) return;
    cautions_.insert(fmt::format("Each call sets the variable {}, so calls that may overlap must give it one value.",
                                 report::identifier(symbol.name)));
    const auto* source = symbol.value.bare<formulas::Address>();
    if (source == nullptr) {
      parts.setting += fill_in("set_variable", {{"variable", variable}, {"value", declare(symbol.value, parts)}});
      return;
    }
    const Blanks blanks{{"variable", variable},
                        {"buffer", sized(source->buffer)},
                        {"offset", values_.amount(source->offset_in_bytes())}};
    whole_.working += fill_in("source", blanks);
    parts.working += fill_in("check_source", blanks);
    parts.setting += fill_in("copy_source", blanks);
  }

  [[nodiscard]] std::string shape_statements(const formulas::Launch& launch, const LaunchCode& code,
                                             Blanks blanks) const {
    std::string statements;
    const auto set_field = [&](const FieldKey& key, const auto& field, const auto& kind) {
      blanks["field"] = key.name;
      blanks["value"] = ShapeCode{terms_, values_}(field, kind);
      if (!blanks["value"].empty()) statements += fill_in("shape_field", blanks);
    };
    const Launch kinds;
    for_each_field(set_field, launch, kinds);
    if (launch.blocks_per_sm) statements += fill_in("fill_sms", blanks);
    if (launch.blocks_per_sm && (launch.cluster || code.has_own_cluster)) statements += fill_in("fit_clusters", blanks);
    return statements + fill_in("check_shape", blanks);
  }

  void add_launch(std::size_t at, const LaunchCode& code) {
    const formulas::Launch& launch = kernel_.run.launches[at];
    const bool sets_variables =
        std::ranges::any_of(kernel_.run.launches, [](const formulas::Launch& one) { return !one.symbols.empty(); });
    const std::size_t module = load_.add_module(code, sets_variables ? std::optional(index_) : std::nullopt);
    Blanks blanks{{"launch", at}, {"function", load_.add_function(module, code.entry, launch)}, {"values", ""}};
    RunParts own{.working = shape_statements(launch, code, blanks)};
    for (const formulas::Value& argument : launch.args) blanks["values"] += declare(argument, own) + ", ";
    for (const formulas::Symbol& symbol : launch.symbols) add_symbol(symbol, module, code, own);
    for (const Fill& one : launch.fills) own.launching += fill(one);
    own.launching += fill_in("launch", blanks);

    whole_.working += fill_in("shape", blanks) + fill_in("arguments", blanks);
    const bool always = launch.when.names().empty();
    if (!always) whole_.working += fill_in("takes_part", {{"launch", at}, {"holds", terms_.truth(launch.when)}});
    for (const auto part : {&RunParts::working, &RunParts::setting, &RunParts::launching}) {
      const std::string& statements = own.*part;
      whole_.*part += always || statements.empty()
                          ? statements
                          : fill_in("if_taking_part", {{"launch", at}, {"statements", statements}});
    }
  }

  const Kernel& kernel_;
  std::size_t index_;
  CTerms terms_;
  ValueCode values_{terms_, kernel_.run.buffers};
  LoadCode& load_;
  std::set<std::string>& cautions_;
  std::size_t declared_ = 0;
  bool needs_sizes_ = false;
  RunParts whole_;
};

}  // namespace

std::string run_code(const Table& table, std::size_t index, const KernelCode& code, LoadCode& load,
                     std::set<std::string>& cautions) {
  return RunWriter(table, index, load, cautions).write(code);
}

}  // namespace ptxtune::exporter
