#include <cmath>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "formats/data.hpp"
#include "spec/sections.hpp"

namespace ptxtune::spec {
namespace {

Role read_role(const Node& node) {
  const std::string& word = node.one_of({"in", "out", "inout", "scratch"});
  if (word == "in") return Role::kIn;
  if (word == "out") return Role::kOut;
  return word == "inout" ? Role::kInout : Role::kScratch;
}

RandomInit read_random(const Node& table, const BufferSpec& buffer, const Scope& scope) {
  table.allow_keys({"random", "seed"});
  RandomInit random = default_random(buffer.name, buffer.type);
  if (const Node* seed = table.find("seed")) random.seed = static_cast<std::uint64_t>(scope.constant(*seed, 0));
  const Node* range = table.find("random");
  if (range == nullptr) return random;

  if (!range->is<Node::Array>() || range->items().size() != 2) range->place.fail("'random' takes [low, high]");
  const auto bound = [&](const Node& node) {
    return is_float(buffer.type) ? scope.real(node) : static_cast<double>(scope.constant(node));
  };
  random.min = bound(range->items()[0]);
  random.max = bound(range->items()[1]);
  if (!(random.min < random.max) || !std::isfinite(random.max - random.min)) {
    range->place.fail("'random' takes a finite low bound, then a greater high one, which is excluded");
  }
  random.stated = has_default_range(random, buffer.type);
  if (!is_float(buffer.type)) {
    range->items()[0].place.blame([&] { return to_bits(buffer.type, random.min); });
    const std::int64_t highest = scope.constant(range->items()[1]) - 1;
    range->items()[1].place.blame([&] { return to_bits(buffer.type, highest); });
  }
  return random;
}

NormalInit read_normal(const Node& table, const BufferSpec& buffer, const Scope& scope) {
  table.allow_keys({"normal", "seed"});
  NormalInit normal = default_normal(buffer.name);
  if (const Node* seed = table.find("seed")) normal.seed = static_cast<std::uint64_t>(scope.constant(*seed, 0));
  const Node& shape = table.at("normal");
  if (!shape.is<Node::Array>() || shape.items().size() != 2) shape.place.fail("'normal' takes [mean, deviation]");
  normal.mean = scope.real(shape.items()[0]);
  normal.deviation = scope.real(shape.items()[1]);
  shape.place.blame([&] { check_normal(normal, buffer.type); });
  return normal;
}

DataSpec read_listed_values(const Node& list, ElementType type, const Scope& scope) {
  DataSpec data{.place = list.place};
  for (const Node& item : list.items()) {
    data.bytes += bytes_of(std::array{read_element(item, type, scope)}).substr(0, size_of(type));
  }
  return data;
}

FileInit read_loan(const Node& table, const BufferSpec& buffer, const Scope& scope) {
  table.allow_keys({"lent", "offset"});
  Loan loan{table.at("lent").string()};
  if (!is_hex(loan.handle, 2 * Loan::kHandleBytes))
    table.at("lent").place.fail("'lent' takes a CUDA IPC handle, in {} hex digits", 2 * Loan::kHandleBytes);
  if (const Node* offset = table.find("offset")) loan.offset = static_cast<std::uint64_t>(scope.constant(*offset, 0));
  return {.path = fmt::format("data/{}.bin", buffer.name), .loan = std::move(loan)};
}

void read_init_table(const Node& table, BufferSpec& buffer, const Scope& scope) {
  if (const Node* part = table.find("mean") != nullptr ? table.find("mean") : table.find("deviation")) {
    part->key_place.fail("write a normal distribution as {{ normal = [mean, deviation] }}");
  }
  if (table.find("lent") != nullptr) {
    buffer.init = read_loan(table, buffer, scope);
    return;
  }
  table.allow_keys(
      {"value", "values", "file", "key", "random", "normal", "seed", "struct", "align", "tensor_map", "texture"});
  if (table.find("normal") != nullptr) {
    buffer.init = read_normal(table, buffer, scope);
  } else if (table.find("file") != nullptr || table.find("key") != nullptr) {
    buffer.data = read_data_file(table, scope);
    buffer.is_from_file = true;
  } else if (table.find("random") != nullptr || table.find("seed") != nullptr) {
    buffer.init = read_random(table, buffer, scope);
  } else if (table.find("struct") != nullptr || table.find("tensor_map") != nullptr ||
             table.find("texture") != nullptr) {
    buffer.contents = read_value(table, scope);
  } else if (table.members().size() != 1 || table.find("align") != nullptr) {
    table.place.fail(
        "'init' takes one of 'value', 'values', 'file', 'random', 'normal', 'struct', 'tensor_map' and 'texture'");
  } else if (const Node* value = table.find("value")) {
    buffer.init = FillInit{read_element(*value, buffer.type, scope)};
  } else {
    buffer.data = read_listed_values(table.at("values"), buffer.type, scope);
  }
}

void read_init(const Node& node, BufferSpec& buffer, const Scope& scope) {
  if (node.is<Node::Table>()) return read_init_table(node, buffer, scope);
  if (!node.is<std::string>()) node.expected(R"("random", "normal", "zeros", "iota" or a table such as { value = 1 })");
  if (node.string().find('.') != std::string::npos) {
    node.place.fail("to start from a file, write init = {{ file = \"{}\" }}", node.string());
  }
  const std::string& word = node.one_of({"random", "normal", "zeros", "iota"});
  if (word == "normal") buffer.init = default_normal(buffer.name);
  if (word == "random") buffer.init = default_random(buffer.name, buffer.type);
  if (word == "zeros") buffer.init = FillInit{};
  if (word == "iota") buffer.init = IotaInit{};
}

/// What a value that names the buffer needs to know of it.
formulas::Buffer read_buffer_head(const Node& table, const Scope& scope) {
  table.allow_keys({"type", "len", "role", "init"});
  if (table.key.empty() || table.key.find_first_of(std::string_view("/\\.\0", 4)) != std::string::npos) {
    table.key_place.fail("a buffer's name is also a file's, so it may not be empty or hold '/', '\\' or '.'");
  }
  return {.name = table.key,
          .type = read_type(table.at("type"), scope),
          .role = read_role(table.at("role")),
          .place = table.key_place};
}

/// Those of an input's `value` or `random`, where they are integers and read a constant.
std::vector<Term> init_terms_of(const Node& init, const BufferSpec& buffer, const Scope& scope) {
  const bool is_input = buffer.role == Role::kIn || buffer.role == Role::kInout;
  if (!is_input || !init.is<Node::Table>()) return {};
  const Node* given = init.find("value") != nullptr ? init.find("value") : init.find("random");
  std::vector<Term> terms;
  for (const Node& item : given != nullptr ? given->one_or_many() : std::vector<Node>{}) {
    if (item.is<double>()) return {};
    terms.push_back(scope.formula(item));
  }
  return terms;
}

BufferSpec read_buffer(const Node& table, const formulas::Buffer& head, const Scope& scope) {
  BufferSpec buffer{head};
  if (const Node* init = table.find("init")) {
    std::set<std::string> earlier = std::exchange(scope.baked, {});
    read_init(*init, buffer, scope);
    if (!scope.baked.empty()) buffer.init_terms = init_terms_of(*init, buffer, scope);
    if (!buffer.init_terms.empty()) scope.baked.clear();
    scope.baked.merge(earlier);
  } else if (buffer.role == Role::kIn || buffer.role == Role::kInout) {
    table.place.fail("the kernel reads '{}', so it needs an 'init', such as \"random\"", table.key);
  }
  buffer.has_len = !buffer.data || table.find("len") != nullptr;
  if (!buffer.has_len) return buffer;
  buffer.len = buffer.role == Role::kScratch ? scope.device_formula(table.at("len")) : scope.formula(table.at("len"));
  return buffer;
}

}  // namespace

DataSpec read_data_file(const Node& node, const Scope& scope) {
  if (!node.is<Node::Table>()) return {.file = scope.path(node), .place = node.place};
  node.allow_keys({"file", "key"});
  const Node* key = node.find("key");
  return {
      .file = scope.path(node.at("file")), .key = key != nullptr ? key->string() : "", .place = node.at("file").place};
}

std::vector<BufferSpec> read_buffers(const Node& table, Scope& scope) {
  constexpr std::size_t kMaxBuffers = 4096;
  if (table.members().size() > kMaxBuffers)
    table.place.fail("there are more buffers than the limit of {}", kMaxBuffers);
  for (const Node& member : table.members()) scope.buffers.push_back(read_buffer_head(member, scope));
  std::vector<BufferSpec> buffers;
  for (const Node& member : table.members())
    buffers.push_back(read_buffer(member, scope.buffers[buffers.size()], scope));
  return buffers;
}

}  // namespace ptxtune::spec
