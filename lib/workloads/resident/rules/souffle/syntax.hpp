#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "workloads/resident/rules/datalog.hpp"
#include "workloads/resident/rules/literal.hpp"

/// Programs in the language of Soufflé. See docs/workloads/souffle.md.
namespace ptxtune::resident::rules::souffle {

struct Name {
  std::string text;
  Place place;
};

struct TypeDeclaration {
  Place place;
  std::vector<Name> bases;  ///< Several for a union.
};

struct Attribute {
  std::string name;
  Name type;
};

struct Declaration {
  Place place;
  std::vector<Attribute> attributes;
  bool is_equivalence = false;
};

/// An `.input`, `.output` or `.printsize` of one relation.
struct Transfer {
  enum class Kind { kInput, kOutput, kPrintSize };
  Kind kind = Kind::kInput;
  Name relation;
  std::string file;  ///< Empty for the usual one.
  std::string delimiter = "\t";
  bool has_header = false;
  std::vector<std::size_t> cells;  ///< The cell of a line that each column reads; empty for the first ones.
};

/// A program as it is written, with the files that it includes. Nothing has been looked up yet.
struct Syntax {
  std::map<std::string, TypeDeclaration> types;
  std::map<std::string, Declaration> relations;
  std::vector<Transfer> transfers;
  std::vector<Rule> rules;  ///< Facts too. A term's `constant` is a position in `literals`.
  std::vector<Literal> literals;
  std::filesystem::path fact_folder;  ///< Where there is no `--input`.
};

/// Throws InputError at the first thing that is not supported.
Syntax read_syntax(const std::filesystem::path& file);

}  // namespace ptxtune::resident::rules::souffle
