#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "arrays/tolerance.hpp"
#include "formats/input_sets.hpp"
#include "input/json.hpp"

namespace ptxtune {

// In every check, `count` limits it to the first so many elements, and a count above the buffer's length fails. What a
// check leaves empty is taken from the plan's reference.

/// Element by element. With a count, the count must equal the expected length.
struct ValuesCheck {
  std::string buffer;
  std::string file;                             ///< An array file inside the plan's folder.
  std::string key;                              ///< Which of its arrays, where it holds several.
  std::map<InputSet, std::string> other_files;  ///< Likewise, for those other inputs whose outputs are known.
  Tolerance tolerance;
  std::optional<DeviceValue> count;
  /// Empty when order counts. Else the buffers, this one among them, whose elements of one index make a row. Rows may
  /// come in any order; both sides are sorted by these buffers in turn before they are compared.
  std::vector<std::string> any_order;
  bool operator==(const ValuesCheck&) const = default;
};

/// Checks read their counts from the device, so a constant one gets a buffer of its own, of this name.
inline std::string count_buffer_of(const std::string& checked) { return checked + ".count"; }

/// By ByteDigest (arrays/digest.hpp).
struct DigestCheck {
  std::string buffer;
  std::optional<std::uint64_t> digest;
  std::optional<DeviceValue> count;
  bool operator==(const DigestCheck&) const = default;
};

/// By row count and the sum of row_hash() (arrays/digest.hpp), in any order. Up to kMaxColumns columns, or none.
struct RowsCheck {
  static constexpr std::size_t kMaxColumns = 32;
  std::string name;
  std::vector<std::string> columns;
  std::optional<DeviceValue> count;
  std::optional<std::uint64_t> rows;
  std::optional<std::uint64_t> checksum;
  bool sorted = false;  ///< Rows must also ascend strictly, compared unsigned, column 0 first.
  bool operator==(const RowsCheck&) const = default;
};

using Check = std::variant<ValuesCheck, DigestCheck, RowsCheck>;

/// What the runner observes of some steps in the checking run.
struct Observation {
  enum class Kind { kElapsedNanos, kKernelLaunches, kHostWriteOps, kEventPairs, kTimingSyncs };
  Kind kind = Kind::kElapsedNanos;
  std::vector<std::string> steps;  ///< Labels; summed over the launches that have one of them. Empty means all.
  bool operator==(const Observation&) const = default;
};

/// A plan constant. Wrapped because Json converts from nearly anything.
struct TraceConstant {
  Json value;
  bool operator==(const TraceConstant&) const = default;
};

struct TraceField {
  std::string path;  ///< "status.code" nests objects.
  std::variant<TraceConstant, DeviceValue, Observation> source;
  std::map<std::int64_t, std::string> names;  ///< Shown instead of these values; conditions still see the number.
  /// Above 0, the field is an array of this many consecutive device values, which conditions call "path.0" and so on.
  std::uint32_t elements = 0;
  bool operator==(const TraceField&) const = default;
};

/// Conditions are judged in order, before the checks; the first that fails decides.
struct Condition {
  std::string name;
  std::string require;      ///< An integer expression over trace paths and the plan's sizes.
  std::string message;      ///< "{path}" stands for a trace field's or a size's value.
  bool over_limit = false;  ///< Failing gives `over_limit` instead of `wrong_result`.
  bool operator==(const Condition&) const = default;
};

/// What the unsigned numbers in a saved column stand for.
struct Coding {
  std::int64_t offset = 0;  ///< Added to each.
  std::string names;        ///< Or a file inside the plan's folder, of names that each end in a zero byte, by number.
  bool operator==(const Coding&) const = default;
};

/// A file with a line for each row. A row without columns is "()".
struct OutputText {
  std::string file;
  std::string delimiter = "\t";
  std::vector<std::string> header;  ///< The cells of a first line, if there are any.
  bool operator==(const OutputText&) const = default;
};

/// `--save-outputs` writes NAME.npy. When a plan names no outputs, each `out` and `inout` buffer is one.
struct Output {
  std::string name;
  std::vector<std::string> columns;
  std::optional<DeviceValue> count;
  /// Rows × columns, unsigned columns of mixed widths widened to the widest. Otherwise one column, saved flat.
  bool stacked = false;
  std::vector<Coding> codings;      ///< None, or one for each column. With names, there is no NAME.npy.
  std::optional<ElementType> type;  ///< Of NAME.npy, where offsets make that another than the columns'.
  std::vector<OutputText> texts;    ///< More files of the same rows.
  bool operator==(const Output&) const = default;
};

}  // namespace ptxtune
