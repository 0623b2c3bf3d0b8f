#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/wire.hpp"

namespace ptxtune {
namespace {

DimValue read_dim_value(const JsonNode& node) {
  const Json& json = node.json();
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_number_float()) return json.get<double>();
  if (!json.is_number()) node.expected("an integer, a boolean or a string");
  return node.as<std::int64_t>();
}

DimValue dim_value_in_text(std::string_view text) {
  if (text == "true" || text == "false") return text == "true";
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  if (std::to_string(number) == text) return number;
  return std::string(text);
}

Config read_config_text(const JsonNode& node) {
  const auto text = node.as<std::string>();
  Config config;
  for (std::string_view rest = trimmed(text); !rest.empty();) {
    const std::string_view pair = rest.substr(0, rest.find(' '));
    const std::size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string_view::npos ||
        !config.emplace(pair.substr(0, equals), dim_value_in_text(pair.substr(equals + 1))).second) {
      node.expected("NAME=VALUE pairs, each name once (give `dims` where a value has spaces)");
    }
    if (config.size() > kMaxDimensions) node.fail(fmt::format("more dimensions than the limit of {}", kMaxDimensions));
    rest = trimmed(rest.substr(pair.size()));
  }
  return config;
}

/// Tools that rewrite JSON turn 128 into 128.0. It stays a float only where the `config` text spells it so too.
Config with_whole_numbers(Config dims, const std::optional<JsonNode>& config) {
  constexpr double kLargestExact = 0x1p53;
  for (auto& [name, value] : dims) {
    const double* real = std::get_if<double>(&value);
    if (real == nullptr || std::trunc(*real) != *real || std::abs(*real) > kLargestExact) continue;
    const std::string text = config && config->json().is_string() ? config->as<std::string>() : "";
    if (std::ranges::count(split(text, " "), config_text({{name, value}})) == 0)
      value = static_cast<std::int64_t>(*real);
  }
  return dims;
}

}  // namespace

namespace wire {

void require_schema(const JsonNode& file, std::string_view schema) {
  const auto tag = file.json().is_object() ? file.find("schema") : std::nullopt;
  if (!tag) file.fail(fmt::format(R"(not a {0} file: expected an object with "schema": "{0}")", schema));
  const auto found = tag->as<std::string>();
  if (found == schema) return;
  const std::string_view family = schema.substr(0, schema.rfind('v') + 1);
  if (found.starts_with(family)) {
    tag->fail(fmt::format("'{}' is newer than this program, which reads {}; upgrade ptxtune", excerpt(found), schema));
  }
  tag->fail(fmt::format("this is a '{}' file, where a {} file is expected", excerpt(found), schema));
}

void require_room(const JsonNode& element, std::size_t index) {
  if (index >= kMaxCandidates) element.fail(fmt::format("more candidates than the limit of {}", kMaxCandidates));
}

void add_identity(JsonObject& object, const std::string& id, const Config& dims) {
  object.add("id", id).add("config", config_text(dims)).add("dims", as_json(dims));
}

Config read_config(const JsonNode& node) {
  if (node.members().size() > kMaxDimensions)
    node.fail(fmt::format("more dimensions than the limit of {}", kMaxDimensions));
  Config config;
  for (const auto& [name, value] : node.members()) config.emplace(name, read_dim_value({node, value, name}));
  return config;
}

Config read_dims(const JsonNode& owner) {
  const auto config = owner.find("config");
  if (const auto dims = owner.find("dims")) return with_whole_numbers(read_config(*dims), config);
  if (!config) return {};
  return config->json().is_object() ? read_config(*config) : read_config_text(*config);
}

ProblemValues read_problem(const JsonNode& node) {
  ProblemValues problem;
  for (const auto& [name, value] : node.members()) {
    // A 64-bit integer may be written as a string of digits; a constant that is a string starts with a letter.
    const std::string word = value.is_string() ? value.get<std::string>() : "";
    const bool is_word = !word.empty() && (std::isalpha(static_cast<unsigned char>(word[0])) != 0 || word[0] == '_');
    const JsonNode member(node, value, name);
    problem[name] = is_word                   ? DimValue(word)
                    : value.is_number_float() ? DimValue(member.as<double>())
                                              : DimValue(member.as<std::int64_t>());
  }
  return problem;
}

void add_work(JsonObject& object, const Work& work) {
  if (work == Work{}) return;
  object.add("work", JsonObject().add_if_set("bytes", work.bytes).add_if_set("flops", work.flops).take());
}

Work read_work(const JsonNode& node) {
  Work work;
  node.read("bytes", work.bytes);
  node.read("flops", work.flops);
  return work;
}

MeasureSettings read_settings(const JsonNode& node) {
  MeasureSettings settings;
  node.read("warmup", settings.warmup);
  node.read("repeats", settings.repeats);
  node.read("stopping", settings.stopping, read_word<Stopping>);
  node.read("cache", settings.cache, read_word<CacheMode>);
  node.read("objective", settings.objective, read_word<Objective>);
  node.read("timeout", settings.timeout_s);
  node.read("batch", settings.batch,
            [](const JsonNode& batch) { return batch.json() == "auto" ? 0 : batch.as<std::uint32_t>(); });
  return settings;
}

Excluded read_excluded(const JsonNode& node) {
  Excluded excluded{.dims = read_dims(node), .status = read_word<Exclusion>(node.at("status"))};
  node.read("id", excluded.id);
  node.read("detail", excluded.detail);
  return excluded;
}

}  // namespace wire

Json as_json(const Config& config) {
  JsonObject object;
  for (const auto& [name, value] : config)
    object.add(name, std::visit([](const auto& held) { return Json(held); }, value));
  return object.take();
}

Json as_json(const MeasureSettings& settings) {
  return JsonObject()
      .add("warmup", settings.warmup)
      .add("repeats", settings.repeats)
      .add("stopping", name_of(settings.stopping))
      .add("cache", name_of(settings.cache))
      .add("timeout", settings.timeout_s)
      .add("batch", settings.batch == 0 ? Json("auto") : Json(settings.batch))
      .add_if(settings.objective != Objective::kTime, "objective", name_of(settings.objective))
      .take();
}

Json as_json(const Excluded& excluded) {
  JsonObject object;
  wire::add_identity(object, excluded.id, excluded.dims);
  return object.add("status", name_of(excluded.status)).add("detail", excluded.detail).take();
}

Config config_from_json(const Json& json, std::string_view origin) { return wire::read_config({json, origin}); }
Excluded excluded_from_json(const Json& json, std::string_view origin) { return wire::read_excluded({json, origin}); }

}  // namespace ptxtune
