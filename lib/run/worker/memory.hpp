#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "arrays/poison.hpp"
#include "formats/plan_files.hpp"
#include "worker/descriptors.hpp"
#include "worker/inspector.hpp"
#include "worker/kept_contents.hpp"
#include "worker/sizes.hpp"

namespace ptxtune::worker {

/// The plan's buffers on the device, each between guard bands. A buffer is allocated and uploaded once, and stays for
/// as long as the candidates define it alike.
class Memory {
 public:
  /// Frees device memory that is held elsewhere; false when there is none.
  using MakeRoom = std::function<bool()>;

  Memory(driver::Stream& stream, Inspector& inspector, const PlanFolder& folder, const Sizes& sizes,
         std::uint64_t gpu_bytes, KeptContents& kept, MakeRoom make_room)
      : stream_(stream),
        inspector_(inspector),
        folder_(folder),
        sizes_(sizes),
        gpu_bytes_(gpu_bytes),
        kept_(kept),
        make_room_(std::move(make_room)) {}

  /// Makes these the buffers. Throws an `over_limit` Rejection when they do not fit.
  void bind(const std::vector<Buffer>& buffers);
  [[nodiscard]] Column column(const std::string& buffer) const;
  /// Throws InputError for a length that cannot be worked out, or is negative.
  [[nodiscard]] std::uint64_t bytes_of_buffer(const Buffer& buffer) const;
  /// Changes whenever an address may have.
  [[nodiscard]] std::uint64_t epoch() const { return epoch_; }

  /// Read-only bytes of the runner's own, such as expected values. `make` is called when they are not on the device.
  driver::Span constant(const std::string& what, const std::function<std::string()>& make);

  /// Sets one to a copy of what the device holds.
  void set_constant(const std::string& what, driver::Span contents);
  [[nodiscard]] bool has_constant(const std::string& what) const { return constants_.contains(what); }
  /// Frees the constants whose `what` starts so.
  void release_constants(std::string_view start);

  /// Throws a Rejection for a descriptor that cannot be made.
  [[nodiscard]] std::string patched(const Record& record);

  /// True when restore() has work to do, so that runs cannot follow each other directly.
  [[nodiscard]] bool needs_restore() const;
  /// Queues the return of every buffer that a run may change to its `init`.
  void restore();
  /// The `out` or `scratch` buffers that have no `init`.
  [[nodiscard]] std::vector<std::string> uninitialised(Role role) const;

  [[nodiscard]] bool has_init(const std::string& buffer) const;
  /// The one value that it starts as throughout, if there is one.
  [[nodiscard]] std::optional<Bits> uniform_value(const std::string& buffer) const;
  /// Where an input's initial contents are, to be changed for a while. Empty for one that a fill restores.
  [[nodiscard]] std::optional<Column> initial_contents(const std::string& buffer) const;
  /// Queues new copies for textures, after such a change.
  void refresh_textures() const;

  // The effects of the next two last until settle().
  /// Fills a buffer's guard bands with poison.
  void poison_guards(const std::string& buffer, Poison poison);
  /// Gives these buffers other addresses for one unchecked run, and queues the copying of those with an `init`. Any
  /// that may hold addresses, as a Record does, must be among them.
  void move(const std::map<std::string, CUdeviceptr>& places);
  void settle();

  /// Has the drawn inputs kept, for another problem that is about to make its own.
  void offer_contents();

  /// Notes what the read-only buffers hold, if any is new. Call it before a run.
  void seal();
  /// Call it when the inspector has watched other buffers meanwhile.
  void unseal() { sealed_ = false; }
  /// Finds the read-only buffers and guard bands that have changed, and says how. The next bind() makes them anew.
  std::vector<std::string> repair();
  /// Throws a `wrong_result` Rejection when repair() finds anything.
  void require_intact();

 private:
  struct Block {
    driver::DeviceMemory memory;
    driver::Span span;
    std::uint8_t guard_byte = 0;
    std::optional<std::uint8_t> poisoned_guard_byte;  ///< Stands in for it.
    bool read_only = false;
    std::optional<std::uint64_t> sealed_digest;
  };
  struct Slot {
    Buffer definition;
    std::string patched_record;
    bool initialised = false;
    Block block;
    std::optional<Block> original;  ///< What restore() copies from, unless a fill does it.
  };

  Block allocate(const std::string& what, std::uint64_t bytes);
  void paint_guards(const Block& block);
  void keep_contents(const Slot& slot, const Buffer& next);
  /// By handle. They are closed before any candidate runs, so that none can write to them.
  using OpenLoans = std::map<std::string, driver::BorrowedMemory>;
  void initialise(Slot& slot, const Buffer& definition, OpenLoans& loans);
  /// Where it can, without the way through the host.
  void make_contents(Column target, const Buffer& definition, OpenLoans& loans);
  /// Visits every block with the words that name it, in a fixed order.
  void each_block(const std::function<void(const std::string&, Block&)>& visit);

  driver::Stream& stream_;
  Inspector& inspector_;
  const PlanFolder& folder_;
  const Sizes& sizes_;
  std::uint64_t gpu_bytes_;
  KeptContents& kept_;
  MakeRoom make_room_;
  std::map<std::string, Slot> slots_;
  std::map<std::string, Block> constants_;
  std::map<std::string, CUdeviceptr> moved_;
  Descriptors descriptors_{stream_};
  std::optional<std::vector<Buffer>> bound_;
  std::uint64_t epoch_ = 0;
  std::uint64_t allocations_ = 0;
  bool sealed_ = false;
};

}  // namespace ptxtune::worker
