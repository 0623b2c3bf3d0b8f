#include "compile/compiler.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/version.hpp"
#include "compile/line_info.hpp"
#include "compile/ptx_parts.hpp"
#include "compile/register_limit.hpp"
#include "input/message.hpp"

namespace ptxtune::compile {
namespace {

constexpr int kEntryLayout = 2;

/// What the cache holds. It counts only while the files that the compiler read are the same.
struct Entry {
  Reply reply;
  std::string files_digest;
  static auto members(auto& m) { return std::tie(m.reply, m.files_digest); }
};

std::optional<Reply> find_reply(const Cache& cache, const std::string& key, const Source& source) {
  const std::optional<std::string> bytes = cache.find(key);
  if (!bytes) return std::nullopt;
  auto entry = message::decode<Entry>(*bytes);
  return source.digest_of(entry.reply.files) == entry.files_digest ? std::optional(std::move(entry.reply))
                                                                   : std::nullopt;
}

void store_reply(const Cache& cache, const std::string& key, const Source& source, const Reply& reply) {
  const Diagnosis diagnosis(reply.log);
  const bool repeats =
      reply.outcome == Reply::Outcome::kCompiled ||
      (reply.outcome == Reply::Outcome::kRejected && (diagnosis.repeats() || reply.lacks_known_header));
  if (!repeats) return;
  if (const auto digest = source.digest_of(reply.files)) cache.store(key, message::encode(Entry{reply, *digest}));
}

}  // namespace

struct Compiler::Job {
  const Variant& variant;
  Steps steps;
  std::string key;
  std::optional<Reply> reply;
  bool from_cache = false;
};

Compiler::Compiler(Toolkit toolkit, std::string identity, const fs::path& cache_folder)
    : toolkit_(std::move(toolkit)), identity_(std::move(identity)), cache_(cache_folder) {
  cache_.trim();
  if (!toolkit_.ptxas.empty()) ptxas_.emplace(toolkit_.ptxas, cache_, patience_);
}

/// Lines are kept for the driver to assemble, so that a profiler shows them. Without them, code can be shared and
/// cached.
bool Compiler::keeps_lines(const Source& source, const Job& job) const {
  return source.options.debugs() || job.steps.debugs() || (source.options.asks_for_lines() && !ships_cubins());
}

Reply Compiler::translate_or_throw(const Source& source, const Variant& variant, Product product) const {
  Reply reply;
  source.pinned->read_steadily([&] {
    reply = translate(source, variant, product);
    // Someone else may have had the host's memory. What is killed twice most likely takes too much itself.
    if (reply.outcome == Reply::Outcome::kKilled) reply = translate(source, variant, product);
    if (source.copy) {
      for (std::string* text : {&reply.log, &reply.ptx}) source.copy->name_real_files(*text);
      for (std::string& file : reply.files) source.copy->name_real_files(file);
    }
    std::vector<fs::path> files = source.user_headers;
    for (const std::string& file : reply.files) files.push_back(source.folder / file);
    return files;
  });
  if (reply.outcome == Reply::Outcome::kBadOption) {
    throw RefusedOptions("{} refuses the options or the architecture {} for {}: {}", name(), variant.arch, source.name,
                         shortened(reply.log));
  }
  if (reply.outcome == Reply::Outcome::kBroken) {
    throw MachineError("{} does not work: {}", toolkit_.file.string(), shortened(reply.log));
  }
  if (reply.outcome != Reply::Outcome::kCompiled || product == Product::kCubin) return reply;
  if (reply.ptx.empty()) throw InputError("with these options, {} gives no PTX for {}", name(), source.name);
  std::vector<fs::path> roots{source.folder};
  roots.insert(roots.end(), toolkit_.include_folders.begin(), toolkit_.include_folders.end());
  reply.ptx = with_relative_files(reply.ptx, roots);
  return reply;
}

/// Gives each job its reply. A failure does not say whose it is, so the jobs are halved until it does.
void Compiler::run(const Source& source, std::span<Job*> jobs) const {
  constexpr std::size_t kFewestToHalve = 4;
  const auto run_apart = [&](std::size_t step) {
    for (std::size_t at = 0; at < jobs.size(); at += step)
      run(source, jobs.subspan(at, std::min(step, jobs.size() - at)));
  };
  // What is linked may be used from other files.
  const bool stays_whole = keeps_lines(source, *jobs.front()) || jobs.front()->steps.is_relocatable();
  if (jobs.size() > 1 && (stays_whole || source.learnt->sharing_changes_code)) return run_apart(1);

  Variant whole = jobs.front()->variant;
  for (const Job* job : jobs.subspan(1)) {
    for (const std::string& name : job->variant.names) {
      if (std::ranges::count(whole.names, name) == 0) whole.names.push_back(name);
    }
  }
  Reply reply = translate_or_throw(source, whole, Product::kPtx);
  log::debug("{} ran on {} for {} variants", name(), source.name, jobs.size());
  if (reply.outcome != Reply::Outcome::kCompiled || !whole.only_names || stays_whole) {
    if (jobs.size() > 1) return run_apart(jobs.size() < kFewestToHalve ? 1 : (jobs.size() + 1) / 2);
    return store_reply(cache_, jobs.front()->key, source, jobs.front()->reply.emplace(std::move(reply)));
  }

  const PtxParts parts(reply.ptx);
  for (Job*& job : jobs) {
    Reply own{.outcome = reply.outcome, .files = reply.files};
    for (const std::string& name : job->variant.names) {
      own.lowered.push_back(reply.lowered.at(std::ranges::find(whole.names, name) - whole.names.begin()));
    }
    PtxExcerpt excerpt = parts.excerpt(own.lowered);
    if (excerpt.depends_on_company) source.learnt->sharing_changes_code = true;
    if (excerpt.depends_on_company && jobs.size() > 1) {
      run(source, {&job, 1});
      continue;
    }
    own.ptx = std::move(excerpt.ptx);
    store_reply(cache_, job->key, source, job->reply.emplace(std::move(own)));
  }
}

Assembly Compiler::assemble_itself(const Source& source, const Job& job) const {
  const std::string key = fingerprint(job.key + " cubin");
  std::optional<Reply> reply = find_reply(cache_, key, source);
  if (!reply) store_reply(cache_, key, source, reply.emplace(translate_or_throw(source, job.variant, Product::kCubin)));
  return {std::move(reply->cubin), shortened(reply->log)};
}

Output Compiler::finish(const Source& source, Job& job) const {
  Reply reply = std::move(job.reply).value();
  if (reply.outcome != Reply::Outcome::kCompiled) {
    return {.error = shortened(reply.log), .diagnosis = Diagnosis(reply.log), .from_cache = job.from_cache};
  }
  const bool has_lines = keeps_lines(source, job);
  if (!has_lines) std::erase(job.steps.ptxas, "--generate-line-info");
  if (job.steps.register_limit) reply.ptx = with_register_limit(reply.ptx, *job.steps.register_limit);
  Output output{.ptx = has_lines ? reply.ptx : without_line_info(reply.ptx),
                .ptx_with_lines = std::move(reply.ptx),
                .lowered = std::move(reply.lowered),
                .from_cache = job.from_cache};
  const bool for_older_driver = toolkit_.needs_cubins(target_);
  if (!ships_cubins() && !for_older_driver && source.options.ptxas.empty()) return output;
  if (ptxas_) {
    output.assembly = ptxas_->assemble(output.ptx, job.steps.ptxas);
    if (job.steps.is_relocatable() && !source.is_linked_in && !output.assembly->cubin.empty())
      output.assembly = link(source, job.variant, output);
  } else if (for_older_driver && !ships_cubins()) {
    output.assembly = assemble_itself(source, job);
  } else {
    std::call_once(warned_of_ptxas_, [&] {
      log::warn("{}: there is no ptxas beside {}, so the driver assembles the code and no -Xptxas option counts. {}",
                source.name, toolkit_.file.string(), kHowToGetNvcc);
    });
  }
  return output;
}

Output Compiler::compile(const Source& source, const Variant& variant) const {
  return std::move(compile_together(source, {&variant, 1}).front());
}

std::vector<Output> Compiler::compile_together(const Source& source, std::span<const Variant> variants) const {
  std::vector<Job> jobs;
  jobs.reserve(variants.size());
  std::vector<Job*> missing;
  for (const Variant& variant : variants) {
    // The folder is no part of the key, so a project that is moved or checked out again keeps its entries.
    Job& job = jobs.emplace_back(Job{variant, steps(source, variant.arch)});
    job.key = fingerprint(fmt::format("{} {} {} {} {} {}", kEntryLayout, version(), identity_, job.steps.digest,
                                      source.digest, variant.key()));
    job.reply = find_reply(cache_, job.key, source);
    job.from_cache = job.reply.has_value();
    if (!job.from_cache) missing.push_back(&job);
  }
  if (!missing.empty()) run(source, missing);
  std::vector<Output> outputs;
  outputs.reserve(jobs.size());
  for (Job& job : jobs) outputs.push_back(finish(source, job));
  return outputs;
}

}  // namespace ptxtune::compile
