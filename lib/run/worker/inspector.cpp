#include "worker/inspector.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <memory>
#include <thread>
#include <utility>

#include "arrays/elements.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "protocol/heartbeat.hpp"
#include "runner/arguments.h"

namespace ptxtune::worker {
namespace {

namespace abi = runner_abi;
static_assert(sizeof(abi::Deviation) % sizeof(abi::Finding) == 0);
static_assert(std::extent_v<decltype(abi::Census::counts)> == Census::kBins);
static_assert(abi::kGuardBytes == Inspector::kGuardBytes && abi::kMaxColumns == RowsCheck::kMaxColumns);

abi::Number number_of(ElementType type) {
  if (type == ElementType::kBF16) return abi::Number::kBrainFloat;
  if (type == ElementType::kF8E4M3) return abi::Number::kE4M3;
  if (is_float(type)) return abi::Number::kFloat;
  return is_signed_integer(type) ? abi::Number::kSigned : abi::Number::kUnsigned;
}

abi::Comparison comparison_of(Column got, CUdeviceptr expected, const Tolerance& tolerance) {
  return {.got = got.span.address,
          .expected = expected,
          .elements = got.len(),
          .rtol = tolerance.rtol,
          .atol = tolerance.atol,
          .width = static_cast<abi::u32>(size_of(got.type)),
          .number = number_of(got.type),
          .equal_nan = tolerance.equal_nan ? 1U : 0U};
}

/// Within a factor of two of overflow, a sum in another order may pass it.
double ceiling_of(ElementType type) { return is_float(type) ? largest_float(type) / 2 : 0; }

std::optional<std::uint64_t> first_index_of(const abi::Finding& finding) {
  if (finding.first_complement == 0) return std::nullopt;
  return ~finding.first_complement;
}

void reserve_device_bytes(driver::DeviceMemory& memory, std::size_t bytes) {
  if (memory.bytes() < bytes) memory = driver::DeviceMemory(std::max<std::size_t>(2 * bytes, 4096));
}

}  // namespace

Inspector::Inspector(driver::Stream& stream, driver::Module module, const driver::Device& device)
    : stream_(stream),
      sm_count_(device.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)),
      shared_bytes_(device.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)),
      module_(std::move(module)),
      poison_(module_, "poison"),
      compare_(module_, "compare"),
      digest_(module_, "digest"),
      hash_rows_(module_, "hash_rows"),
      inspect_(module_, "inspect"),
      stay_busy_(module_, "stay_busy"),
      count_cycles_(module_, "count_cycles"),
      read_lines_(module_, "read_lines"),
      widen_(module_, "widen"),
      jiggle_(module_, "jiggle"),
      survey_(module_, "survey"),
      sketch_(module_, "sketch"),
      fill_shared_(module_, "fill_shared"),
      set_elements_(module_, "set_elements"),
      shrink_(module_, "shrink"),
      draw_(module_, "draw"),
      take_census_(module_, "take_census") {}

template <typename... Args>
void Inspector::launch(const driver::Function& kernel, std::uint64_t items, std::uint32_t rows, Args... args) {
  const auto blocks =
      static_cast<std::uint32_t>(std::clamp<std::uint64_t>(items / abi::kThreads / 4, 1, 8 * sm_count_));
  std::array<void*, sizeof...(Args)> parameters{&args...};
  stream_.launch(kernel, {.grid = {blocks, rows, 1}, .block = {abi::kThreads, 1, 1}}, parameters.data());
}

CUdeviceptr Inspector::cleared_findings(std::size_t count) {
  reserve_device_bytes(findings_, count * sizeof(abi::Finding));
  stream_.fill({findings_.address(), count * sizeof(abi::Finding)}, 0);
  return findings_.address();
}

std::vector<Finding> Inspector::read_findings(std::size_t count) {
  std::vector<abi::Finding> raw(count);
  stream_.download(raw.data(), {findings_.address(), count * sizeof(abi::Finding)});
  std::vector<Finding> findings(count);
  for (std::size_t i = 0; i < count; ++i) findings[i] = {raw[i].sum, first_index_of(raw[i])};
  return findings;
}

void Inspector::poison(Column target, CUdeviceptr expected) {
  launch(poison_, target.len(), 1, comparison_of(target, expected, {}));
}

Bits Inspector::poison_for(ElementType type, Bits expected) {
  const auto width = static_cast<abi::u32>(size_of(type));
  return abi::poison_for(expected, width, !is_float(type), std::isnan(to_double(type, expected)));
}

Deviation Inspector::compare(Column got, CUdeviceptr expected, const Tolerance& tolerance, Leniency leniency) {
  abi::Comparison what = comparison_of(got, expected, tolerance);
  what.ceiling = leniency.finite_only ? ceiling_of(got.type) : 0;
  what.slack = leniency.slack;
  what.near = leniency.near;
  abi::Deviation raw{};
  const CUdeviceptr result = cleared_findings(sizeof raw / sizeof(abi::Finding));
  launch(compare_, got.len(), 1, what, result);
  stream_.download(&raw, {result, sizeof raw});
  return {.mismatches = raw.mismatches.sum,
          .first = first_index_of(raw.mismatches),
          .abs_error = std::bit_cast<double>(raw.abs_error),
          .rel_error = std::bit_cast<double>(raw.rel_error),
          .excess = std::bit_cast<double>(raw.excess),
          .constant = raw.varies == 0};
}

Deviation Inspector::compare_zeros(Column expected, const Tolerance& tolerance) {
  return compare({{0, expected.span.bytes}, expected.type}, expected.span.address, tolerance);
}

void Inspector::widen(CUdeviceptr slack, Column got, CUdeviceptr expected, double factor) {
  abi::Comparison what = comparison_of(got, expected, {});
  what.slack = slack;
  launch(widen_, got.len(), 1, what, factor);
}

void Inspector::jiggle(Column floats, int bits, std::uint64_t seed) {
  abi::Comparison what =
      comparison_of(floats, 0, {.atol = to_double(floats.type, Bits{1} << fraction_bits(floats.type))});
  what.ceiling = ceiling_of(floats.type);
  launch(jiggle_, floats.len(), 1, what, (abi::u64{1} << bits) - 1, abi::u64{seed});
}

std::string Inspector::contents(driver::Span span) {
  std::string bytes(span.bytes, '\0');
  stream_.download(bytes.data(), span);
  return bytes;
}

void Inspector::set(Column target, Bits value) {
  launch(set_elements_, target.len(), 1, comparison_of(target, 0, {}), abi::u64{value});
}

void Inspector::vary(Column target, const Variation& variation) {
  using Kind = Variation::Kind;
  if (variation.kind == Kind::kGentle && is_float(target.type)) {
    const Magnitudes sizes = magnitudes(target);
    launch(shrink_, target.len(), 1, comparison_of(target, 0, {}), sizes.vary ? sizes.least : 0.0, sizes.typical);
  } else if (variation.kind == Kind::kFilled) {
    if (is_constant(target)) launch(draw_, target.len(), 1, comparison_of(target, 0, {}), abi::u64{variation.seed});
  } else if (variation.kind != Kind::kNone) {
    stream_.upload(target.span.address, varied(contents(target.span), target.type, variation));
  }
}

Magnitudes Inspector::magnitudes(Column values) {
  if (!is_float(values.type)) return {};
  if (values.span.bytes <= sizeof(abi::Census)) return magnitudes_of(values.type, contents(values.span));
  const CUdeviceptr result = cleared_findings(sizeof(abi::Census) / sizeof(abi::Finding));
  launch(take_census_, values.len(), 1, comparison_of(values, values.span.address, {}),
         abi::u64{to_bits(values.type, HUGE_VAL)}, result);
  const auto raw = std::make_unique<abi::Census>();
  stream_.download(raw.get(), {result, sizeof *raw});
  return magnitudes_of(values.type,
                       Census{{std::begin(raw->counts), std::end(raw->counts)}, ~raw->least_complement, raw->most});
}

Survey Inspector::survey(Column expected, CUdeviceptr initial) {
  constexpr std::size_t kCounts = sizeof(abi::Survey) / sizeof(abi::Finding);
  abi::Comparison what = comparison_of({{initial, expected.span.bytes}, expected.type}, expected.span.address, {});
  what.ceiling = ceiling_of(expected.type);
  launch(survey_, expected.len(), 1, what, cleared_findings(kCounts));
  const std::vector<Finding> counts = read_findings(kCounts);
  return {counts[0].sum, counts[1].sum, counts[2].sum, counts[3].sum};
}

Answer Inspector::sketch(Column expected, const Tolerance& tolerance) {
  Answer answer{.elements = expected.len(),
                .type = expected.type,
                .rtol = tolerance.rtol,
                .atol = tolerance.atol,
                .mismatches = tolerance.mismatches};
  if (!is_float(expected.type) && tolerance.rtol + tolerance.atol + tolerance.mismatches == 0)
    answer.digest = digest(expected.span);
  if (answer.elements <= Answer::kStretches) {
    const std::string bytes = contents(expected.span);
    for (std::uint64_t i = 0; i < answer.elements; ++i)
      answer.samples.push_back(element_at(bytes, size_of(expected.type), i));
    return answer;
  }

  std::vector<abi::Stretch> stretches(Answer::kStretches);
  for (std::size_t i = 0; i < stretches.size(); ++i)
    stretches[i] = {.start = answer.start_of(i), .end = answer.start_of(i + 1), .sampled = answer.sampled_in(i)};
  const std::string_view bytes = bytes_of(stretches);
  reserve_device_bytes(findings_, bytes.size());
  CUdeviceptr address = findings_.address();
  stream_.upload(address, bytes);
  abi::Comparison what = comparison_of(expected, expected.span.address, tolerance);
  std::array<void*, 2> parameters{&what, &address};
  stream_.launch(sketch_, {.grid = {Answer::kStretches, 1, 1}, .block = {32, 1, 1}}, parameters.data());
  stream_.download(stretches.data(), {address, bytes.size()});

  for (const abi::Stretch& stretch : stretches) {
    answer.samples.push_back(stretch.sample);
    answer.non_finite += stretch.non_finite;
    if (answer.digest || tolerance.mismatches > 0) continue;
    // Hoeffding's bound; and no sum of n errors is above the root of n times their squares.
    constexpr double kDeviations = 4;
    const auto terms = static_cast<double>(stretch.end - stretch.start);
    const Answer::Sum sum{stretch.sum, std::min(kDeviations, std::sqrt(terms)) * std::sqrt(stretch.squares)};
    const bool overflowed = !std::isfinite(sum.value) || !std::isfinite(sum.allowance);
    answer.sums.push_back(overflowed ? Answer::Sum{0, largest_float(ElementType::kF64)} : sum);
  }
  return answer;
}

void Inspector::fill_shared(std::uint8_t byte) {
  abi::u32 word = 0x01010101U * byte;
  abi::u32 vectors = shared_bytes_ / 16;
  std::array<void*, 2> parameters{&word, &vectors};
  fill_shared_.set(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes_);
  // Twice as many blocks as SMs, in case one SM is free again before another has had its turn.
  stream_.launch(fill_shared_,
                 {.grid = {2 * sm_count_, 1, 1}, .block = {abi::kThreads, 1, 1}, .shared_bytes = shared_bytes_},
                 parameters.data());
}

std::uint64_t Inspector::digest(driver::Span span) {
  launch(digest_, span.bytes / 16, 1, span.address, abi::u64{span.bytes}, cleared_findings(1));
  return read_findings(1).front().sum + mix64(span.bytes);
}

Finding Inspector::hash_rows(std::span<const Column> columns, std::uint64_t rows, bool sorted) {
  abi::Columns table{.count = static_cast<abi::u32>(columns.size()), .sorted = sorted ? 1U : 0U, .rows = rows};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    table.address[i] = columns[i].span.address;
    table.width[i] = static_cast<abi::u32>(size_of(columns[i].type));
  }
  launch(hash_rows_, rows, 1, table, cleared_findings(1));
  return read_findings(1).front();
}

Bits Inspector::element(Column column, std::uint64_t index) {
  Bits bits = 0;
  stream_.download(&bits, {column.span.address + index * size_of(column.type), size_of(column.type)});
  return bits;
}

void Inspector::watch(const std::vector<Watched>& entries) {
  std::vector<abi::Guarded> table;
  longest_digest_ = 0;
  for (const Watched& entry : entries) {
    table.push_back({entry.span.address, entry.span.bytes, entry.guard_byte, entry.digest ? 1U : 0U});
    if (entry.digest) longest_digest_ = std::max<std::uint64_t>(longest_digest_, entry.span.bytes);
  }
  reserve_device_bytes(watched_, bytes_of(table).size());
  stream_.upload(watched_.address(), bytes_of(table));
  watched_count_ = table.size();
}

std::vector<Finding> Inspector::inspect() {
  if (watched_count_ == 0) return {};
  launch(inspect_, std::max<std::uint64_t>(longest_digest_ / 16, 2 * kGuardBytes),
         static_cast<std::uint32_t>(watched_count_), watched_.address(), cleared_findings(watched_count_));
  return read_findings(watched_count_);
}

void Inspector::launch_empty() { launch(count_cycles_, 0, 1, 0LL); }

void Inspector::stay_busy(double seconds) {
  constexpr double kSliceS = 0.01;
  for (const Clock::time_point end = after(seconds); Clock::now() < end;) {
    const Clock::time_point slice_end = after(kSliceS);
    launch(stay_busy_, 0, sm_count_, static_cast<abi::u64>(kSliceS * 1e9));
    stream_.synchronize("warming the GPU up");
    std::this_thread::sleep_until(slice_end);
  }
}

double Inspector::pace_ms() {
  constexpr long long kCycles = 150'000;
  // Each run keeps the GPU busy while the next is queued. The first has none before it, so it is not timed.
  for (driver::Event& event : pace_events_) {
    if (!event) event = driver::make_event();
    launch(count_cycles_, 0, 1, kCycles);
    stream_.record(event);
  }
  driver::wait_for(pace_events_.back(), "timing the GPU's clock");
  double least = HUGE_VAL;
  for (std::size_t i = 1; i < pace_events_.size(); ++i)
    least = std::min(least, driver::elapsed_ms(pace_events_[i - 1], pace_events_[i]));
  return least;
}

void Inspector::read_through(driver::Span span, std::uint64_t line_bytes) {
  const abi::u64 lines = span.bytes / line_bytes;
  launch(read_lines_, lines, 1, span.address, lines, abi::u64{line_bytes / 4}, findings_.address());
}

}  // namespace ptxtune::worker
