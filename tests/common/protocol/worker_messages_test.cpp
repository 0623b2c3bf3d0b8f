#include "protocol/worker_messages.hpp"

#include "support/programs.hpp"
#include "support/properties.hpp"

namespace ptxtune::worker {
namespace {

Job sample_job() {
  Candidate candidate{.id = "c1-0", .dims = {{"B", std::int64_t{8}}}, .launches = {{.ptx = "k.ptx", .entry = "k"}}};
  Job job{Job::Kind::kSample,
          std::move(candidate),
          0.125,
          4,
          100,
          0.003,
          2,
          "/some folder",
          kPeerBasis.on(InputSet::kSecond),
          Effort::kLeader};
  job.inputs = {InputSet::kSigned, InputSet::kSpiky};
  job.edges = {{"x", Edge::Side::kStart}, {"y"}};
  return job;
}

TEST(Protocol, AJobArrivesAsItWasSent) {
  const Job sent = sample_job();
  const Job got = std::get<Job>(decode_request(encode(Request(sent))));
  const auto members = [](const Job& job) {
    return std::tie(job.kind, job.candidate, job.cutoff_ms, job.samples, job.batch, job.run_ms, job.own_workers,
                    job.save_folder, job.basis, job.effort, job.inputs, job.edges);
  };
  EXPECT_TRUE(members(got) == members(sent));
}

TEST(Protocol, ALogThatIsNotUtf8StillArrives) {
  const Reply reply = decode_reply(encode(Reply(GaveUp{ExitCode::kBadInput, "bad \xff byte"})));
  EXPECT_EQ(std::get<GaveUp>(reply).code, ExitCode::kBadInput);
  EXPECT_EQ(std::get<GaveUp>(reply).message, "bad \xff byte");
}

TEST(Protocol, RefusesEveryCutOfAMessage) {
  const std::string message = encode(Request(sample_job()));
  for (std::size_t cut = 0; cut < message.size(); ++cut) {
    EXPECT_THROW(decode_request(message.substr(0, cut)), InputError) << cut;
  }
}

TEST(Protocol, ADamagedMessageIsRefusedOrReadsBackTheSame) {
  test::expect_property(
      [](char byte) {
        std::string message = encode(Request(sample_job()));
        message[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, message.size()))] = byte;
        std::string again;
        try {
          again = encode(decode_request(message));
        } catch (const InputError&) {
          return;
        }
        RC_ASSERT(encode(decode_request(again)) == again);
      },
      500);
}

}  // namespace
}  // namespace ptxtune::worker
