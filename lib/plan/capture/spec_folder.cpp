#include "capture/spec_folder.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "arrays/elements.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "formats/serialize.hpp"
#include "input/json.hpp"

namespace ptxtune::capture {
namespace {

std::string first_line_for(std::string_view body) {
  return fmt::format("# Written by `ptxtune capture` ({}).\n", hex64(hash64(body)));
}

/// JSON's strings are TOML's too.
std::string in_quotes(const std::string& text) { return compact_json(text); }

std::string bytes_text(std::string_view bytes, std::uint64_t offset) {
  const std::size_t size = (bytes.size() | offset) % sizeof(std::uint32_t) == 0 ? sizeof(std::uint32_t) : 1;
  std::vector<Bits> words(bytes.size() / size);
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = element_at(bytes, size, i);
  return fmt::format("{{ u{} = [{}] }}", 8 * size, fmt::join(words, ", "));
}

std::string scalar_text(const ScalarArg& scalar) {
  const double real = is_float(scalar.type) ? to_double(scalar.type, scalar.value) : 0;
  if (!std::isfinite(real))
    return fmt::format("{{ struct = [{}] }}",
                       bytes_text(bytes_of(std::array{scalar.value}).substr(0, size_of(scalar.type)), 0));
  const std::string text = is_float(scalar.type) ? compact_json(real) : element_text(scalar.type, scalar.value);
  const bool is_wide = scalar.type == ElementType::kU64 && scalar.value > INT64_MAX;
  return fmt::format("{{ {} = {} }}", name_of(scalar.type), is_wide ? in_quotes(text) : text);
}

class SpecWriter {
 public:
  explicit SpecWriter(std::vector<Buffer> buffers) : buffers_(std::move(buffers)) {}

  [[nodiscard]] std::string buffers_text() const {
    std::string text = "[buffers]\n";
    for (const Buffer& buffer : buffers_) {
      const auto* file = std::get_if<FileInit>(&buffer.init);
      const auto* record = std::get_if<Record>(&buffer.init);
      text += fmt::format("{} = {{ type = \"{}\", len = {}, role = \"{}\", init = {} }}\n", buffer.name,
                          name_of(buffer.type), std::get<std::int64_t>(buffer.len), name_of(buffer.role),
                          file     ? fmt::format("{{ file = {} }}", in_quotes(file->path))
                          : record ? struct_text(*record)
                                   : "\"zeros\"");
    }
    return text;
  }

  [[nodiscard]] std::string launch_text(const Launch& launch) const {
    std::string text = fmt::format("[[launch]]\nentry = {}\ngrid = [{}]\nblock = [{}]\n", in_quotes(launch.entry),
                                   fmt::join(launch.grid, ", "), fmt::join(launch.block, ", "));
    if (launch.cluster) text += fmt::format("cluster = [{}]\n", fmt::join(*launch.cluster, ", "));
    if (launch.shared_bytes != 0) text += fmt::format("shared_bytes = {}\n", launch.shared_bytes);
    if (launch.cooperative) text += "cooperative = true\n";
    if (launch.prefer_shared) text += "prefer_shared = true\n";
    text += "args = [\n";
    for (const Arg& argument : launch.args) text += fmt::format("  {},\n", value_text(argument));
    text += "]\n";
    for (const Symbol& symbol : launch.symbols)
      text += fmt::format("symbols.{} = {}\n", in_quotes(symbol.name), value_text(symbol.value));
    return text;
  }

 private:
  [[nodiscard]] std::string address_keys(const std::string& buffer, std::uint64_t offset) const {
    const std::size_t size = size_of(std::ranges::find(buffers_, buffer, &Buffer::name)->type);
    return fmt::format("buffer = {}, offset = {}", in_quotes(buffer), offset / size);
  }

  [[nodiscard]] std::string address_text(const std::string& buffer, std::uint64_t offset) const {
    return offset == 0 ? in_quotes(buffer) : fmt::format("{{ {} }}", address_keys(buffer, offset));
  }

  [[nodiscard]] std::string patch_text(const Patch& patch) const {
    const auto offset = static_cast<std::uint64_t>(std::get<std::int64_t>(patch.value));
    const auto* map = std::get_if<TensorMap>(&patch.descriptor);
    if (map == nullptr) return address_text(patch.buffer, offset);
    std::string text =
        fmt::format(R"({}, type = "{}", shape = [{}], box = [{}], align = 8)", address_keys(patch.buffer, offset),
                    name_of(patch.type), fmt::join(map->shape, ", "), fmt::join(map->box, ", "));
    if (!map->strides.empty()) text += fmt::format(", strides = [{}]", fmt::join(map->strides, ", "));
    for (const auto& [key, bytes] : {std::pair("swizzle", map->swizzle), std::pair("interleave", map->interleave),
                                     std::pair("l2_promotion", map->l2_promotion)}) {
      if (bytes != 0) text += fmt::format(", {} = {}", key, bytes);
    }
    return fmt::format("{{ tensor_map = {{ {}{} }} }}", text, map->fill == TensorFill::kNan ? R"(, fill = "nan")" : "");
  }

  [[nodiscard]] std::string struct_text(const Record& record) const {
    std::vector<std::string> members;
    std::uint64_t done = 0;
    const auto add_bytes_up_to = [&](std::uint64_t end) {
      if (end > done) members.push_back(bytes_text(std::string_view(record.bytes).substr(done, end - done), done));
    };
    for (const Patch& patch : record.patches) {
      add_bytes_up_to(patch.offset);
      members.push_back(patch_text(patch));
      done = patch.offset + patch.size();
    }
    add_bytes_up_to(record.bytes.size());
    return fmt::format("{{ struct = [{}] }}", fmt::join(members, ", "));
  }

  [[nodiscard]] std::string value_text(const Arg& value) const {
    if (const auto* address = std::get_if<BufferArg>(&value)) return address_text(address->buffer, address->offset);
    const auto* record = std::get_if<Record>(&value);
    return record != nullptr ? struct_text(*record) : scalar_text(std::get<ScalarArg>(value));
  }

  std::vector<Buffer> buffers_;
};

std::string code_text(const ModuleCode& code, const std::optional<fs::path>& source, const fs::path& folder) {
  if (source) return fmt::format("source = {}\ncompiler = \"nvcc\"\n", in_quotes(fs::relative(*source, folder)));
  std::string text;
  for (const auto& [key, bytes] : {std::pair("ptx", &code.ptx), std::pair("cubin", &code.cubin)}) {
    if (bytes->empty()) continue;
    write_file(folder / fmt::format("kernel.{}", key), *bytes);
    text += fmt::format("{0} = \"kernel.{0}\"\n", key);
  }
  return text;
}

}  // namespace

void require_room_for_spec(const fs::path& folder) {
  if (!fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder))) return;
  const std::string text = fs::exists(folder / "spec.toml") ? read_file(folder / "spec.toml") : "";
  if (!text.starts_with(first_line_for(text.substr(text.find('\n') + 1))))
    throw InputError("{} holds files of yours, and is left as it is; choose a new folder with -o", folder.string());
}

void write_spec_folder(const Trace& trace, const Arch& gpu, const std::optional<fs::path>& source,
                       const fs::path& folder) {
  KernelCode code(trace, gpu);
  Take take(trace, trace.scenes.front(), code, "");
  take.settle_output_types();
  const auto [kernel, launch] = take.launches(code).front();
  const Store store = [&](const std::string& name, const recording::Snapshot& contents) {
    write_file(folder / "data" / name, trace.contents(contents.digest));
    return "data/" + name;
  };
  std::vector<Buffer> buffers;
  std::string checks;
  for (const Part& part : take.parts) {
    const bool is_output = part.is_written() && part.pointers().empty();
    buffers.push_back(take.buffer_of(part,
                                     is_output           ? Role::kInout
                                     : part.is_written() ? Role::kScratch
                                                         : Role::kIn,
                                     store));
    if (is_output)
      checks += fmt::format("{} = {}\n", part.name, in_quotes(store(part.name + ".expected.bin", part.after.value())));
  }
  if (checks.empty()) {
    throw InputError("this launch of '{}' changes no memory that can be compared; take another with --launch N",
                     trace.stems[kernel]);
  }
  const SpecWriter writer(std::move(buffers));
  const std::string body =
      fmt::format("[kernel]\nname = {}\n{}\n{}\n{}\n[check]\nequal_nan = true\n\n[check.expected]\n{}",
                  in_quotes(trace.stems[kernel]), code_text(code.module_of(kernel), source, folder),
                  writer.buffers_text(), writer.launch_text(launch), checks);
  write_file(folder / "spec.toml", first_line_for(body) + body);
}

}  // namespace ptxtune::capture
