#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "workloads/resident/rules/souffle/syntax.hpp"

namespace ptxtune::resident::rules::souffle {

/// Fails with "expected WANTED" unless a name is at hand.
Name read_name(Lexer& lexer, std::string_view wanted);

/// For "input", "output" and "printsize".
std::optional<Transfer::Kind> transfer_called(std::string_view word);

/// The relations and the parameters after such a directive.
std::vector<Transfer> read_transfers(Lexer& lexer, Transfer::Kind kind);

}  // namespace ptxtune::resident::rules::souffle
