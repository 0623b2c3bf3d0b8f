#include "formats/output_check.hpp"

#include <set>

#include "base/text.hpp"
#include "formats/saved_outputs.hpp"

namespace ptxtune {
namespace {

void require_file_name(const std::string& name) {
  if (name.empty() || name.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
    throw InputError("the name '{}' cannot be a file's name", excerpt(name));
}

bool holds_integers(ElementType type) { return !is_float(type) && type != ElementType::kBool; }

}  // namespace

void check_outputs(const std::vector<Output>& outputs) {
  std::set<std::string> files;
  check_each("outputs", outputs, [&](const Output& output) {
    require_file_name(output.name);
    if (!files.insert(output.name + ".npy").second) throw InputError("two outputs are named '{}'", output.name);
    if (!output.stacked && output.columns.size() != 1) throw InputError("give one column, or set `stacked`");
  });
  files.insert({".", "..", std::string(kSavedTextsFile)});
  check_each("outputs", outputs, [&](const Output& output) {
    for (const OutputText& text : output.texts) {
      require_file_name(text.file);
      if (!files.insert(text.file).second) throw InputError("the file name '{}' is taken", excerpt(text.file));
    }
  });
}

void check_codings(const Output& output, const PlanScope& scope) {
  if (output.codings.empty() && !output.type && output.texts.empty()) return;
  if (!output.codings.empty() && output.codings.size() != output.columns.size())
    throw InputError("give a coding for each of the {} columns, or none", output.columns.size());
  for (const std::string& column : output.columns) {
    const ElementType type = scope.buffer(column).type;
    if (!holds_integers(type) || is_signed_integer(type))
      throw InputError("`codings`, `type` and `texts` are for unsigned columns, but '{}' is {}", column, name_of(type));
    if (output.type && (!holds_integers(*output.type) || size_of(*output.type) < size_of(type)))
      throw InputError("`type` must be an integer type as wide as '{}', which is {}", column, name_of(type));
  }
  for (const Coding& coding : output.codings) {
    if (!coding.names.empty()) scope.require_file(coding.names);
    if (coding.offset == 0) continue;
    if (!coding.names.empty()) throw InputError("give a column an `offset` or `names`, not both");
    if (!output.type) throw InputError("an `offset` needs a `type` that holds the sums");
  }
}

}  // namespace ptxtune
