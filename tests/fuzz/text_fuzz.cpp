#include "harness.hpp"
#include "input/json.hpp"
#include "input/text_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ptxtune;
  const std::string_view input = fuzz::input_of(data, size);
  std::string text;
  if (!fuzz::accepts([&] { text = decode_text(std::string(input), "input", 1U << 16U, CutShort::kAllowed); })) return 0;
  fuzz::require(text.find('\r') == std::string::npos, "no carriage return is left");
  fuzz::require(!Json(text).dump().empty(), "the text is UTF-8");  // dump() throws otherwise.
  Json json;
  if (!fuzz::accepts([&] { json = parse_json(text, "input"); })) return 0;
  fuzz::require(parse_json(format_json(json), "rewritten") == json, "JSON that is written reads back the same");
  return 0;
}
