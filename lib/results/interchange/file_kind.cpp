#include "interchange/file_kind.hpp"

#include <string>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "input/json.hpp"
#include "input/text_file.hpp"

namespace ptxtune::interchange {
namespace {

FileKind kind_of_schema(std::string_view schema) {
  if (schema.starts_with("ptxtune.plan.") || schema.starts_with("plan.v")) return FileKind::kPlan;
  if (schema.starts_with("ptxtune.verdicts.")) return FileKind::kVerdicts;
  if (schema.starts_with("ptxtune.sweep-plan.")) return FileKind::kSweepPlan;
  if (schema.starts_with("ptxtune.sweep.")) return FileKind::kSweep;
  return schema.starts_with("results.v") ? FileKind::kLaunchboundResults : FileKind::kUnknown;
}

/// Returning false stops the parser.
class KindFinder final : public Json::json_sax_t {
 public:
  [[nodiscard]] FileKind kind() const { return kind_; }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool string(string_t& value) override { return !at("schema") || found(kind_of_schema(value)); }
  bool key(string_t& name) override {
    if (depth_ == 1) field_ = name;
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return enter("cache", FileKind::kKernelTunerCache); }
  bool start_array(std::size_t /*size*/) override { return enter("results", FileKind::kT4); }
  bool end_object() override { return --depth_ > 0; }
  bool end_array() override { return --depth_ > 0; }
  bool parse_error(std::size_t /*byte*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return false;
  }

 private:
  [[nodiscard]] bool at(std::string_view field) const { return depth_ == 1 && field_ == field; }
  bool found(FileKind kind) {
    kind_ = kind;
    return kind == FileKind::kUnknown;
  }
  bool enter(std::string_view field, FileKind kind) {
    if (at(field)) return found(kind);
    ++depth_;
    return true;
  }

  FileKind kind_ = FileKind::kUnknown;
  std::size_t depth_ = 0;
  std::string field_;
};

}  // namespace

FileKind kind_of(std::string_view text) {
  KindFinder finder;
  Json::sax_parse(text, &finder, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return finder.kind();
}

FileKind kind_of_file(const std::filesystem::path& path) {
  try {
    return kind_of(read_text(path, kMaxJsonBytes, CutShort::kAllowed));
  } catch (const InputError& error) {
    log::warn("{}", error.what());
    return FileKind::kUnknown;
  }
}

}  // namespace ptxtune::interchange
