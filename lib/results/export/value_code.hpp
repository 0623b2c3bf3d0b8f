#pragma once

#include <optional>
#include <string>

#include "export/c_terms.hpp"

namespace ptxtune::exporter {

/// The bytes of a value that is the same in every call.
std::optional<std::string> constant_bytes(const formulas::Value& value);

/// Spells arguments and other values in C++, with templates/call.inc and templates/descriptors.inc. The code needs
/// `call`, `buffers`, and what CTerms needs.
class ValueCode {
 public:
  ValueCode(const CTerms& terms, const std::vector<formulas::Buffer>& buffers) : terms_(terms), buffers_(buffers) {}

  [[nodiscard]] std::size_t index_of(const std::string& buffer) const;
  [[nodiscard]] std::string address(const formulas::Address& address) const;
  /// A `std::size_t`.
  [[nodiscard]] std::string amount(const formulas::Term& term) const;
  /// An `unsigned`, which must be at least `least`.
  [[nodiscard]] std::string count(const formulas::Term& term, int least = 1) const;
  /// A statement that writes the field into the array `target`. Throws InputError for a texture with an array.
  [[nodiscard]] std::string put(const formulas::Field& field, const std::string& target) const;

 private:
  [[nodiscard]] std::string put(const formulas::Scalar& scalar, const std::string& target) const;
  [[nodiscard]] std::string put(const formulas::Address& start, const std::string& target) const;
  [[nodiscard]] std::string put(const formulas::TensorMap& map, const std::string& target) const;
  [[nodiscard]] std::string put(const formulas::Texture& texture, const std::string& target) const;

  const CTerms& terms_;
  const std::vector<formulas::Buffer>& buffers_;
};

/// The least and the greatest value of the type that a term can have.
std::pair<std::int64_t, std::int64_t> integer_range(ElementType type);

formulas::Term in_bytes(const formulas::Term& elements, ElementType type);

}  // namespace ptxtune::exporter
