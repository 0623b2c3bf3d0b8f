#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "formats/plan.hpp"

namespace ptxtune {

/// The values of a constant that a kernel may be given.
struct Span {
  std::int64_t least = INT64_MIN;
  std::int64_t most = INT64_MAX;
  std::int64_t multiple = 1;
  bool operator==(const Span&) const = default;

  static Span only(std::int64_t value) { return {value, value}; }
  [[nodiscard]] bool is_one_value() const { return least == most; }
  [[nodiscard]] bool holds(std::int64_t value) const {
    return value >= least && value <= most && value % multiple == 0;
  }
};

/// By buffer, in bytes. One that is left out needs only the alignment of its elements.
using Alignments = std::map<std::string, std::uint32_t>;

/// What `alignment` asks of one buffer.
std::uint32_t alignment_of(const std::string& buffer, ElementType type, const Alignments& alignment);

/// What a kernel was shown to serve, besides the tuned problems at which it was right.
struct Service {
  std::string id;
  std::string key;                    ///< service_key() of the plan that it was probed by.
  std::map<std::string, Span> sizes;  ///< For each free constant.
  /// By buffer, where the sizes together allow a length at which an index may overflow.
  std::map<std::string, std::int64_t> most_elements;
  Alignments alignment;
  bool keeps_floats = false;                ///< It went wrong with other values of the float constants.
  std::vector<std::string> partly_written;  ///< `out` buffers with an `init`, of which it leaves some elements alone.
  std::uint32_t passed = 0;                 ///< Probes.
  std::vector<std::string> failures;        ///< The others, in words.
  bool operator==(const Service&) const = default;

  /// Whether its sizes hold those of the problem.
  [[nodiscard]] bool spans(const ProblemValues& problem) const;
};

/// Digest of what probes follow: the plan's `formulas` and `probes`.
std::string service_key(const Plan& plan);

/// Null where the kernel has none, or was probed by another plan.
const Service* find_service(const std::vector<Service>& services, const std::string& id, const Plan& plan);

}  // namespace ptxtune
