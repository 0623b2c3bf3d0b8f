#include "compile/device_link.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "ptx_reader/signature.hpp"

namespace ptxtune::compile {
namespace {

/// Of the declarations that start so. The name ends the line, but for its sizes and its value.
Words symbols_in(std::string_view ptx, Spellings linkages) {
  Words symbols;
  for (const std::string& line : split(ptx, "\n")) {
    const auto starts_it = [&](std::string_view linkage) { return line.starts_with(linkage); };
    if (std::ranges::any_of(linkages, starts_it))
      symbols.insert(split(line.substr(0, line.find_first_of("[=;")), " \t()").back());
  }
  return symbols;
}

Words defined_symbols(std::string_view ptx) { return symbols_in(ptx, {".visible ", ".weak ", ".common "}); }

/// "gain" for the mangled form of `float ns::gain<4>(float)`.
std::string bare_name(const std::string& symbol) {
  const std::string name = ptx::demangled(symbol);
  const std::vector<std::string> words = split(name.substr(0, name.find_first_of("(<")), ": ");
  return words.empty() ? "" : words.back();
}

class Gatherer {
 public:
  Gatherer(const Compiler& compiler, const Source& source, const Variant& variant)
      : compiler_(compiler), source_(source), variant_(variant) {}

  LinkedParts run(const Output& own) {
    add(own);
    while (!wanted_.empty() && parts_.error.empty()) {
      const std::string symbol = std::move(wanted_.extract(wanted_.begin()).value());
      std::string failure;
      if (defined_.contains(symbol) || supply(symbol, source_.options.linked, failure)) continue;
      if (supply(symbol, project_files_naming(bare_name(symbol)), failure)) continue;
      parts_.error = fmt::format("'{}' is declared but not defined; name the .cu file that defines it in 'options'{}",
                                 ptx::demangled(symbol), failure);
    }
    return std::move(parts_);
  }

 private:
  void add(const Output& output) {
    parts_.cubins.push_back(output.assembly.value().cubin);
    defined_.merge(defined_symbols(output.ptx));
    wanted_.merge(undefined_symbols(output.ptx));
  }

  std::shared_ptr<const Source> read(const LinkedFile& file) {
    const std::scoped_lock lock(source_.learnt->mutex);
    std::shared_ptr<const Source>& known = source_.learnt->linked[file.file];
    if (known) return known;
    Source other = read_source(file.file, file.options, file.options_folder, "", compiler_.toolkit(), source_.pinned,
                               source_.knobs.knobs());
    other.is_linked_in = true;
    return known = std::make_shared<const Source>(std::move(other));
  }

  Output compiled(const LinkedFile& file) {
    const std::shared_ptr<const Source> other = read(file);
    Variant variant{.macros = variant_.macros, .arch = variant_.arch, .knobs = variant_.knobs};
    drop_unused_macros(variant, *other);
    return compiler_.compile(*other, variant);
  }

  /// A large project has many files, and few of them can be the one.
  [[nodiscard]] std::vector<LinkedFile> project_files_naming(const std::string& name) const {
    std::vector<LinkedFile> files;
    if (!source_.project_files) return files;
    std::ranges::copy_if(*source_.project_files, std::back_inserter(files), [&](const LinkedFile& one) {
      return fs::exists(one.file) && read_file(one.file, kMaxSourceBytes).find(name) != std::string::npos;
    });
    return files;
  }

  /// False when none of the files defines it. `failure` then tells of one that might have.
  bool supply(const std::string& symbol, const std::vector<LinkedFile>& files, std::string& failure) {
    const LinkedFile* supplier = nullptr;
    for (const LinkedFile& file : files) {
      const Output output = compiled(file);
      const Assembly assembly = output.assembly.value_or(Assembly{.log = output.error.value_or("")});
      if (assembly.cubin.empty()) {
        failure = fmt::format("\n{} does not compile: {}", file.file.string(), assembly.log);
      } else if (supplier == nullptr && defined_symbols(output.ptx).contains(symbol)) {
        add(output);
        supplier = &file;
      } else if (supplier != nullptr && symbols_in(output.ptx, {".visible "}).contains(symbol)) {
        parts_.error = fmt::format("both {} and {} define '{}'; name only the right one in 'options'",
                                   supplier->file.string(), file.file.string(), ptx::demangled(symbol));
      }
    }
    return supplier != nullptr;
  }

  const Compiler& compiler_;
  const Source& source_;
  const Variant& variant_;
  Words defined_;
  Words wanted_;
  LinkedParts parts_;
};

}  // namespace

Words undefined_symbols(std::string_view ptx) {
  Words symbols = symbols_in(ptx, {".extern .func", ".extern .global", ".extern .const"});
  std::erase_if(symbols, [](const std::string& name) {
    return name == "vprintf" || name == "malloc" || name == "free" || name.starts_with("__") ||
           name.starts_with("cuda");
  });
  return symbols;
}

LinkedParts parts_to_link(const Compiler& compiler, const Source& source, const Variant& variant, const Output& own) {
  return Gatherer(compiler, source, variant).run(own);
}

}  // namespace ptxtune::compile
