#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "spec/node.hpp"

namespace ptxtune::resident::rules {

enum class Dialect {
  kSpec,     ///< A spec's `rules`.
  kSouffle,  ///< A .dl file.
};

/// Steps through the words, strings and signs of Datalog text. Cheap to copy. Each fault is an InputError at its place.
class Lexer {
 public:
  /// Of a string in a spec, which must outlive it.
  explicit Lexer(const spec::Node& text);
  /// Of a Soufflé file.
  explicit Lexer(std::shared_ptr<const SourceText> file);

  [[nodiscard]] Dialect dialect() const { return file_ ? Dialect::kSouffle : Dialect::kSpec; }
  /// Empty at the end.
  [[nodiscard]] std::string_view token() const { return token_; }
  [[nodiscard]] std::size_t position() const { return position_; }
  [[nodiscard]] Place here() const;
  /// At the next token.
  [[nodiscard]] Lexer ahead() const;

  [[nodiscard]] bool at_word() const { return !token_.empty() && is_in_word(token_[0]); }
  [[nodiscard]] bool at_name() const;
  [[nodiscard]] bool at_string() const { return file_ && token_.starts_with('"'); }

  void advance();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  /// The string at hand, without its quotes and escapes.
  std::string take_string();

  /// Fails at the token, and says what to do about one that other Datalogs take.
  [[noreturn]] void unexpected(std::string_view wanted) const;

 private:
  [[nodiscard]] bool is_in_word(char c) const;
  [[nodiscard]] std::string_view word_at(std::string_view text) const;
  [[nodiscard]] std::size_t string_length(std::string_view rest) const;
  [[nodiscard]] std::size_t blank_length(std::string_view rest) const;
  void refuse_unless_comment(std::string_view rest) const;
  void pass(std::size_t bytes);
  void next_token();
  void skip_annotation();

  std::shared_ptr<const SourceText> file_;
  Place string_place_;
  std::string_view text_;
  std::string_view token_;
  std::size_t position_ = 0;
  std::uint32_t line_ = 1;
  std::uint32_t column_ = 1;
};

}  // namespace ptxtune::resident::rules
