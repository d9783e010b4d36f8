#include "net/signing/secrets.hpp"

#include <gmock/gmock.h>

#include "net/signing/certificates.hpp"
#include "net/signing/key_ring.hpp"
#include "tests/net/loopback.hpp"

namespace serene::loopback {
namespace {

using std::filesystem::perms;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Secrets : public testing::Test {
 protected:
  std::string fault_of_node_a() const {
    return failure_of([&] { node_identity(dir, "a"); });
  }
  std::string fault_of_ring() const {
    return failure_of([&] { load_key_ring(dir); });
  }

  ScratchFolder scratch;
  std::filesystem::path dir = scratch.path() / "secrets";
  std::vector<std::filesystem::path> created = create_secrets(dir, {"a"});
};

TEST_F(Secrets, AreUsableAndPrivate) {
  EXPECT_EQ(created.size(), 9);
  EXPECT_EQ(status(dir).permissions(), perms::owner_all);
  for (const auto& file : created) {
    if (file.extension() == ".pem") continue;
    EXPECT_EQ(status(file).permissions(), perms::owner_read | perms::owner_write) << file;
  }
  EXPECT_EQ(node_identity(dir, "a").certificate, dir / "node-a.pem");
  EXPECT_EQ(operator_identity(dir).key, dir / "operator.key");
  EXPECT_EQ(read_api_token(dir).size(), 43);
  EXPECT_EQ(load_key_ring(dir)->keys.size(), 1);
}

TEST_F(Secrets, OnlyWhatIsMissingIsCreated) {
  const auto contents = [&] {
    std::string all;
    for (const auto& file : created) all += read_file(file);
    return all;
  };
  const auto before = contents();
  EXPECT_THAT(create_secrets(dir, {"a"}), IsEmpty());
  EXPECT_THAT(create_secrets(dir, {"a", "b"}), ElementsAre(dir / "node-b.key", dir / "node-b.pem"));
  EXPECT_EQ(contents(), before);

  remove(dir / "node-a.pem");
  EXPECT_THAT(create_secrets(dir, {"a"}), ElementsAre(dir / "node-a.pem"));
  EXPECT_NO_THROW(node_identity(dir, "a"));
}

TEST_F(Secrets, NothingIsCreatedThatCouldNotWork) {
  const auto refusal = [&](const std::string& name) {
    return failure_of([&] { create_secrets(dir, {name}); });
  };
  EXPECT_THAT(refusal("../b"), HasSubstr("cannot be part of a file name"));
  remove(dir / "node-a.key");
  EXPECT_THAT(refusal("a"), HasSubstr("node-a.key is missing"));
  remove(dir / "ca.key");
  EXPECT_THAT(refusal("b"), HasSubstr("ca.key is needed"));
  remove(dir / "ca.pem");
  EXPECT_THAT(refusal("b"), HasSubstr("ca.pem is missing"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator{dir}, {}), 6);
}

TEST_F(Secrets, AnUnusableIdentityIsExplained) {
  const Credentials ca{certificate_from_pem(read_file(dir / "ca.pem")),
                       private_key_from_pem(read_file(dir / "ca.key"))};
  const auto key = private_key_from_pem(read_file(dir / "node-a.key"));
  write_file(dir / "node-a.pem", to_pem(*issue_certificate({"a", -1h}, *key, ca)));
  EXPECT_THAT(fault_of_node_a(), HasSubstr("expired"));

  const auto other = scratch.path() / "other";
  create_secrets(other, {"a"});
  write_file(dir / "node-a.pem", read_file(other / "node-a.pem"));
  EXPECT_THAT(fault_of_node_a(), HasSubstr("node-a.key does not match"));
  write_file(dir / "node-a.key", read_file(other / "node-a.key"));
  EXPECT_THAT(fault_of_node_a(), HasSubstr("another CA"));
  write_file(dir / "node-a.key", "");
  EXPECT_THAT(fault_of_node_a(), HasSubstr("node-a.key is unreadable"));
  remove(dir / "node-a.key");
  EXPECT_THAT(fault_of_node_a(), HasSubstr("node-a.key is missing: run `serenebot init`"));
}

TEST_F(Secrets, ATokenMayBeSavedByAnyEditor) {
  write_file(dir / "api.token", "\xEF\xBB\xBFtoken\r\n\r\n");
  EXPECT_EQ(read_api_token(dir), "token");
  write_file(dir / "api.token", "\n");
  EXPECT_THAT(failure_of([&] { read_api_token(dir); }), HasSubstr("is empty"));
}

TEST_F(Secrets, ASavedRingComesBackAndIsNeverReplacedByAnOlderOne) {
  const auto first = load_key_ring(dir).value();
  const auto second = rotated(first, first.keys[0].signs_from + 1h).value();
  {
    std::vector<std::jthread> savers;
    for (const auto* ring : {&first, &second, &first, &second}) {
      savers.emplace_back([&, ring] { save_key_ring(dir, *ring); });
    }
  }
  save_key_ring(dir, first);
  const auto loaded = load_key_ring(dir).value();
  EXPECT_EQ(loaded.generation, 2);
  ASSERT_EQ(loaded.keys.size(), 2);
  EXPECT_EQ(loaded.keys[0].fields(), second.keys[0].fields());
  EXPECT_EQ(loaded.keys[1].fields(), second.keys[1].fields());
}

TEST_F(Secrets, ADamagedRingIsNotMistakenForAMissingOne) {
  const auto file = key_ring_file(dir);
  const auto good = read_file(file);
  const auto with = [&](const std::string& field, char first) {
    auto text = good;
    text[text.find(field) + field.size()] = first;
    return text;
  };
  write_file(file, good.substr(0, good.size() / 2));
  EXPECT_THAT(fault_of_ring(), HasSubstr("damaged"));
  write_file(file, with(R"("id": ")", '!'));
  EXPECT_THAT(fault_of_ring(), HasSubstr("does not match its id"));
  write_file(file, with(R"("format": )", '2'));
  EXPECT_THAT(fault_of_ring(), HasSubstr("another version"));
  remove(file);
  EXPECT_FALSE(load_key_ring(dir));
}

}  // namespace
}  // namespace serene::loopback
