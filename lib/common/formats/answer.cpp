#include "formats/answer.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "formats/wire.hpp"

namespace ptxtune {

std::uint64_t Answer::start_of(std::uint64_t stretch) const {
  return elements <= kStretches ? stretch : elements * stretch / kStretches;
}

std::uint64_t Answer::sampled_in(std::uint64_t stretch) const {
  // Not at a fixed step, which would see only one column of a matrix.
  return start_of(stretch) + mix64(stretch) % (start_of(stretch + 1) - start_of(stretch));
}

Json as_json(const Answer& answer) {
  JsonObject object;
  object.add("name", answer.name).add("elements", answer.elements);
  if (answer.digest) object.add("digest", "0x" + hex64(*answer.digest));
  if (!answer.type) return object.take();
  object.add("type", name_of(*answer.type)).add("rtol", answer.rtol).add("atol", answer.atol);
  object.add_if(answer.mismatches > 0, "mismatches", answer.mismatches);
  object.add_if(answer.non_finite > 0, "non_finite", answer.non_finite);
  object.add_list("samples", answer.samples,
                  [type = *answer.type](Bits bits) { return wire::element_json(type, bits); });
  object.add_list("sums", answer.sums, [](const Answer::Sum& sum) { return sum.value; });
  return object.add_list("allowances", answer.sums, [](const Answer::Sum& sum) { return sum.allowance; }).take();
}

Answer wire::read_answer(const JsonNode& node) {
  Answer answer{.name = node.at("name").as<std::string>(), .elements = node.at("elements").as<std::uint64_t>()};
  node.read("digest", answer.digest);
  node.read("type", answer.type, read_word<ElementType>);
  if (!answer.type) return answer;
  node.read("rtol", answer.rtol);
  node.read("atol", answer.atol);
  node.read("mismatches", answer.mismatches);
  node.read("non_finite", answer.non_finite);
  node.read_list("samples", answer.samples,
                 [type = *answer.type](const JsonNode& sample) { return read_element(sample, type); });
  std::vector<double> values;
  std::vector<double> allowances;
  node.read("sums", values);
  node.read("allowances", allowances);
  const std::uint64_t stretches = std::min<std::uint64_t>(answer.elements, Answer::kStretches);
  if (answer.elements > UINT64_MAX / Answer::kStretches || answer.samples.size() != stretches ||
      values.size() != allowances.size() || (!values.empty() && values.size() != stretches))
    node.fail(fmt::format("expected {} samples, and as many sums and allowances or none", stretches));
  for (std::size_t i = 0; i < values.size(); ++i) answer.sums.push_back({values[i], allowances[i]});
  return answer;
}

Answer answer_from_json(const Json& json, std::string_view origin) { return wire::read_answer({json, origin}); }

}  // namespace ptxtune
