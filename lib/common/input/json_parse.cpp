#include <algorithm>
#include <iterator>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "input/json.hpp"
#include "input/json_object.hpp"
#include "input/text_file.hpp"

namespace ptxtune {
namespace {

/// Advances a pointer that the handler can see, since the parser tells it positions only of syntax errors.
struct SharedCursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char** at;

  reference operator*() const { return **at; }
  SharedCursor& operator++() {
    ++*at;
    return *this;
  }
  SharedCursor& operator--() {
    --*at;
    return *this;
  }
  bool operator==(const SharedCursor& other) const { return *at == *other.at; }
};

/// Values are counted in quarters: samples are many, and cheap where their list is handed on, so there they count one.
constexpr std::uint64_t kWholeValue = 4;

/// A lower bound on the text's quarters of values, many times faster than parsing up to the limit.
std::uint64_t least_quarter_values(std::string_view text) {
  std::uint64_t quarters = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      at += c == '\\' ? 1 : 0;
    } else {
      quarters += c == ',' ? 1 : c == '{' || c == '[' ? kWholeValue - 1 : 0;
    }
  }
  return quarters;
}

/// Whether the file is whole, or one that another tool may still be appending to.
enum class Writer { kFinished, kAppending };

/// The parser's SAX handler. Builds the document within the limits on input.
class DocumentBuilder {
 public:
  DocumentBuilder(std::string_view text, std::string_view origin, std::string_view list, JsonElementSink sink,
                  Writer writer)
      : text_(text),
        origin_(origin),
        list_(list),
        sink_(std::move(sink)),
        writer_(writer),
        at_(text.data()),
        levels_(kMaxNesting) {}

  JsonLog parse() {
    if (text_.size() > kMaxJsonValues && least_quarter_values(text_) > kWholeValue * kMaxJsonValues) {
      throw InputError("{}: more values than the limit of {}", origin_, kMaxJsonValues);
    }
    const char* end = text_.data() + text_.size();
    const bool whole =
        Json::sax_parse(SharedCursor{&at_}, SharedCursor{&end}, this, Json::input_format_t::json, true, true);
    depth_ = std::min<std::size_t>(depth_, levels_[0].key == list_ ? 2 : 1);
    while (depth_ > 0) levels_[depth_ - 1].is_object ? end_object() : end_array();
    return {std::move(document_), !whole};
  }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(const std::string& value) { return add(value); }
  static bool binary(const Json::binary_t& /*value*/) { return false; }

  bool start_object(std::size_t /*size*/) { return open(true); }
  bool end_object() { return add(levels_[--depth_].object.take()); }
  bool start_array(std::size_t /*size*/) {
    if (sink_ && depth_ == 1 && levels_[0].is_object && levels_[0].key == list_) {
      head_ = JsonObject(levels_[0].object).take();
    }
    return open(false);
  }
  bool end_array() {
    if (--depth_ == 1) head_ = nullptr;
    return add(std::exchange(levels_[depth_].array, {}));
  }

  bool key(const std::string& name) {
    Level& level = levels_[depth_ - 1];
    if (level.object.members().size() == kMaxJsonKeys)
      fail(fmt::format("more keys than the limit of {}", kMaxJsonKeys));
    if (writer_ == Writer::kFinished && level.repeats(name))
      fail(fmt::format("the key '{}' appears twice; keep one", excerpt(name)));
    level.key = name;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& error) {
    if (writer_ == Writer::kAppending && position > text_.size()) return false;
    if (trimmed(text_).empty()) throw InputError("{}: the file is empty; expected JSON", origin_);
    std::string_view cause = error.what();
    const std::size_t dash = cause.find(" - ");
    cause.remove_prefix(dash == std::string_view::npos ? cause.find("] ") + 2 : dash + 3);
    const bool cut = cause.starts_with("unexpected end of input") || cause.find("missing closing") != cause.npos;
    fail(fmt::format("not valid JSON: {}{}", excerpt(cause, 160), cut ? " (is the file cut short?)" : ""));
  }

 private:
  struct Level {
    bool is_object = false;
    JsonObject object;
    Json::array_t array;
    std::string key;
    std::set<std::string> later_keys;

    bool repeats(const std::string& name) {
      constexpr std::size_t kScannedKeys = 32;
      const auto& members = object.members();
      for (std::size_t i = 0; i < members.size() && i < kScannedKeys; ++i) {
        if (members[i].first == name) return true;
      }
      return members.size() >= kScannedKeys && !later_keys.insert(name).second;
    }
  };

  [[noreturn]] void fail(std::string_view cause) const {
    const std::string_view read(text_.data(), at_ == text_.data() ? at_ : at_ - 1);
    const auto line = 1 + std::count(read.begin(), read.end(), '\n');
    throw InputError("{}:{}:{}: {}", origin_, line, read.size() - read.rfind('\n'), cause);
  }

  bool open(bool is_object) {
    if (depth_ == levels_.size()) fail(fmt::format("nested deeper than the limit of {} levels", kMaxNesting));
    levels_[depth_].is_object = is_object;
    levels_[depth_++].later_keys.clear();
    return true;
  }

  bool add(Json value) {
    quarter_values_ += value.is_number() && depth_ > 2 && !head_.is_null() ? 1 : kWholeValue;
    if (quarter_values_ > kWholeValue * kMaxJsonValues)
      fail(fmt::format("more values than the limit of {}", kMaxJsonValues));
    if (depth_ == 0) {
      document_ = std::move(value);
    } else if (Level& level = levels_[depth_ - 1]; level.is_object) {
      level.object.add(std::move(level.key), std::move(value));
    } else if (depth_ != 2 || head_.is_null() || !sink_(head_, value)) {
      if (depth_ == 2) head_ = nullptr;
      level.array.push_back(std::move(value));
    }
    return true;
  }

  std::string_view text_;
  std::string_view origin_;
  std::string_view list_;
  JsonElementSink sink_;
  Writer writer_;
  const char* at_;
  std::vector<Level> levels_;
  std::size_t depth_ = 0;
  std::uint64_t quarter_values_ = 0;
  Json head_;  ///< Null outside the sink's list.
  Json document_;
};

}  // namespace

Json parse_json(std::string_view text, std::string_view origin, std::string_view list, const JsonElementSink& sink) {
  return DocumentBuilder(text, origin, list, sink, Writer::kFinished).parse().document;
}

JsonLog parse_json_log(std::string_view text, std::string_view origin, std::string_view list) {
  return DocumentBuilder(text, origin, list, {}, Writer::kAppending).parse();
}

Json parse_json(std::string_view text, std::string_view origin) { return parse_json(text, origin, {}, {}); }

Json read_json(const std::filesystem::path& path) { return parse_json(read_text(path, kMaxJsonBytes), path.string()); }

}  // namespace ptxtune
