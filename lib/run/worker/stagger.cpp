#include "worker/stagger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <utility>

#include "base/arch.hpp"
#include "base/hash.hpp"
#include "ptx_reader/lexer.hpp"
#include "ptx_reader/signature.hpp"

namespace ptxtune::worker {
namespace {

/// The clock is the same in all lanes, so it gives a warp a random number without a register that lives on.
constexpr std::string_view kSleep = R"(
{{ .reg .b32 %ptxtune_a, %ptxtune_b; .reg .pred %ptxtune_p;
mov.u32 %ptxtune_a, %clock;
mov.u32 %ptxtune_b, %warpid;
mad.lo.u32 %ptxtune_a, %ptxtune_b, 0x9e3779b9, %ptxtune_a;
mul.lo.u32 %ptxtune_a, %ptxtune_a, 0x7feb352d;
shr.u32 %ptxtune_b, %ptxtune_a, 15;
xor.b32 %ptxtune_a, %ptxtune_a, %ptxtune_b;
mul.lo.u32 %ptxtune_a, %ptxtune_a, 0x846ca68b;
ld.const.u32 %ptxtune_b, [{variable}+{odds}];
setp.lt.u32 %ptxtune_p, %ptxtune_a, %ptxtune_b;
and.b32 %ptxtune_a, %ptxtune_a, 3;
ld.const.u32 %ptxtune_b, [{variable}+{longest}];
shr.u32 %ptxtune_b, %ptxtune_b, %ptxtune_a;
@%ptxtune_p nanosleep.u32 %ptxtune_b; }}
)";

constexpr std::string_view kReleaseAtOnce = R"(
{{ .reg .b32 %ptxtune_kernel; .reg .pred %ptxtune_chosen;
ld.const.u32 %ptxtune_kernel, [{variable}+{chosen}];
setp.eq.u32 %ptxtune_chosen, %ptxtune_kernel, {number};
@!%ptxtune_chosen bra $ptxtune_later;
griddepcontrol.launch_dependents; {sleep}
$ptxtune_later: }}
)";

std::string sleep_of_up_to(std::size_t setting) {
  return fmt::format(kSleep, fmt::arg("variable", kStaggerVariable), fmt::arg("odds", offsetof(StaggerSettings, odds)),
                     fmt::arg("longest", setting));
}

/// An mbarrier's arrival is left out: one lane often does it alone, and must not fall behind the rest of its warp.
bool is_barrier(const ptx::Instruction& instruction) {
  if (instruction.opcode == "mbarrier") return instruction.has("try_wait") || instruction.has("test_wait");
  return (instruction.opcode == "bar" || instruction.opcode == "barrier") && !instruction.has("warp");
}

bool controls_dependents(const ptx::Instruction& instruction, std::string_view how) {
  return instruction.opcode == "griddepcontrol" && instruction.has(how);
}

bool may_run(const ptx::Function& function, const Entries& entries) {
  return !function.is_entry ||
         std::ranges::any_of(entries, [&](const std::string& name) { return name.empty() || name == function.name; });
}

template <typename Predicate>
bool may_run_any(std::string ptx, const Entries& entries, const Predicate& is_wanted) {
  const ptx::Module module = ptx::parse_module(std::move(ptx), "PTX");
  return std::ranges::any_of(module.functions, [&](const ptx::Function& function) {
    return may_run(function, entries) && std::ranges::any_of(function.instructions, is_wanted);
  });
}

/// Collects text to put into a module, by the tokens that it goes before.
class Stagger {
 public:
  Stagger(std::string ptx, const Entries& entries, std::optional<std::uint32_t> registers)
      : module_(ptx::parse_module(std::move(ptx), "PTX")), text_(*module_.text), registers_(registers) {
    declare_settings();
    for (const ptx::Function& function : module_.functions) {
      if (!function.has_body) continue;
      if (!may_run(function, entries)) {
        empty(function);
        continue;
      }
      if (function.is_entry) open(function);
      for (const ptx::Instruction& instruction : function.instructions) {
        if (is_barrier(instruction)) add_after(instruction, sleep_);
        if (controls_dependents(instruction, "launch_dependents")) add_after(instruction, long_sleep_);
      }
    }
  }

  [[nodiscard]] std::string text() const {
    std::string whole;
    std::size_t copied = 0;
    for (const auto& [place, added] : additions_) {
      (whole += text_.substr(copied, place - copied)) += added;
      const auto cut = cuts_.find(place);
      copied = cut != cuts_.end() ? cut->second : place;
    }
    whole += text_.substr(copied);
    // nanosleep needs these.
    constexpr int kOldestTarget = 70;
    if (Arch(module_.target).number() < kOldestTarget)
      whole.replace(place_of(module_.target), module_.target.size(), "sm_70");
    return is_older_than(6, 3) ? ptx::with_version(std::move(whole), "6.3") : whole;
  }

 private:
  [[nodiscard]] std::size_t place_of(std::string_view token) const { return token.data() - text_.data(); }
  [[nodiscard]] ptx::Lexer lexer_at(std::string_view token) const { return {text_.substr(place_of(token)), "PTX"}; }
  [[nodiscard]] bool is_older_than(int major, int minor) const {
    return std::pair(module_.version_major, module_.version_minor) < std::pair(major, minor);
  }

  void declare_settings() {
    ptx::Lexer lexer = lexer_at(module_.target);
    do {
      lexer.take();
    } while (lexer.accept(","));
    if (lexer.accept(".address_size")) lexer.take();
    additions_[place_of(lexer.peek().text)] =
        fmt::format(".visible .const .align 4 .b8 {}[{}];\n", kStaggerVariable, sizeof(StaggerSettings));
  }

  [[nodiscard]] ptx::Lexer lexer_at_body(const ptx::Function& function) const {
    ptx::Lexer lexer = lexer_at(function.name);
    while (!lexer.at("{")) lexer.take();
    return lexer;
  }

  void empty(const ptx::Function& kernel) {
    // Debugging sections name the labels of a body.
    if (text_.find(".debug_") != std::string_view::npos) return;
    ptx::Lexer lexer = lexer_at_body(kernel);
    const std::size_t first = place_of(lexer.take().text) + 1;
    lexer.skip_braces(1);
    additions_[first] = "ret; }\n";
    cuts_[first] = lexer.at(ptx::Token::Kind::kEnd) ? text_.size() : place_of(lexer.peek().text);
  }

  void open(const ptx::Function& kernel) {
    const std::size_t brace = place_of(lexer_at_body(kernel).peek().text);
    if (registers_ && !kernel.directives.max_registers) additions_[brace] = fmt::format(".maxnreg {}\n", *registers_);
    std::string& start = additions_[brace + 1];
    constexpr int kFirstWithDependents = 90;
    if (Arch(module_.target).number() >= kFirstWithDependents && !is_older_than(7, 8)) {
      start = fmt::format(kReleaseAtOnce, fmt::arg("variable", kStaggerVariable),
                          fmt::arg("chosen", offsetof(StaggerSettings, releases_at_once)),
                          fmt::arg("number", kernel_number(kernel.name)), fmt::arg("sleep", long_sleep_));
    }
    start += sleep_;
  }

  void add_after(const ptx::Instruction& instruction, const std::string& added) {
    ptx::Lexer lexer = lexer_at(instruction.mnemonic);
    lexer.skip_statement();
    additions_[place_of(lexer.peek().text)] += added;
  }

  ptx::Module module_;
  std::string_view text_;
  std::optional<std::uint32_t> registers_;
  std::string sleep_ = sleep_of_up_to(offsetof(StaggerSettings, longest_ns));
  std::string long_sleep_ = sleep_of_up_to(offsetof(StaggerSettings, after_release_ns));
  std::map<std::size_t, std::string> additions_;
  std::map<std::size_t, std::size_t> cuts_;  ///< Where the text goes on after an addition that replaces some.
};

}  // namespace

std::uint32_t kernel_number(std::string_view entry) { return static_cast<std::uint32_t>(hash64(entry)) | 1U; }

bool may_race(std::string ptx, const Entries& entries) {
  return may_run_any(std::move(ptx), entries, [](const ptx::Instruction& one) {
    return is_barrier(one) || one.opcode == "griddepcontrol" || one.mnemonic.find(".shared") != std::string_view::npos;
  });
}

bool may_wait_for_primary(std::string ptx, std::string_view entry) {
  return may_run_any(std::move(ptx), {std::string(entry)},
                     [](const ptx::Instruction& one) { return controls_dependents(one, "wait"); });
}

std::string staggered(std::string ptx, const Entries& entries, std::optional<std::uint32_t> registers) {
  return Stagger(std::move(ptx), entries, registers).text();
}

}  // namespace ptxtune::worker
