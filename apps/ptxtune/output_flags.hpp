#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

/// `--format` and `-o`, for the commands that print a document.
namespace ptxtune::app {

struct OutputFormat {
  std::string name;
  std::vector<std::string> extensions;  ///< Of the `-o` files that imply it.
};

enum class Product { kReport, kDiff, kExport };

class OutputFlags {
 public:
  /// The first format is the default. This object must outlive the parse.
  void add_to(CLI::App& command, Product product, std::vector<OutputFormat> formats);

  /// As given, else as the output file's extension implies.
  [[nodiscard]] std::string format() const;
  [[nodiscard]] bool color() const;
  /// To the file or to standard output. Refuses to replace anything but such a product.
  void write(std::string_view text) const;

 private:
  Product product_ = Product::kReport;
  std::vector<OutputFormat> formats_;
  std::string format_;
  std::filesystem::path file_;
};

}  // namespace ptxtune::app
