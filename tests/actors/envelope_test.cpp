#include "messages/envelope.hpp"

#include <gtest/gtest.h>

namespace serene {
namespace {

// Gives every field of a message a value of its own that is not its default.
class Filler {
 public:
  template <class T>
  T filled() {
    T value{};
    fill(value);
    return value;
  }

 private:
  void fill(bool& value) { value = true; }
  void fill(Number auto& value) {
    value = static_cast<std::remove_reference_t<decltype(value)>>(++count_);
  }
  void fill(Duration& value) { value = Duration{++count_}; }
  void fill(Time& value) { value = Time{Duration{++count_}}; }
  void fill(Url& value) { value = *Url::parse("https://site.test/" + std::to_string(++count_)); }
  void fill(std::string& value) { value = std::string{"\0\xFF", 2} + std::to_string(++count_); }

  template <class T>
  void fill(std::optional<T>& value) {
    value = filled<T>();
  }

  template <class T>
  void fill(std::vector<T>& values) {
    values = {filled<T>(), filled<T>()};
  }

  template <class Key, class Value>
  void fill(std::map<Key, Value>& values) {
    values = {{filled<Key>(), filled<Value>()}};
  }

  void fill(Record auto& record) {
    std::apply([&](auto&... field) { (fill(field), ...); }, record.fields());
  }

  int count_ = 0;
};

template <Message Request>
void expect_round_trip() {
  SCOPED_TRACE(typeid(Request).name());
  const auto request = Filler{}.filled<Request>();
  std::optional<std::string> arrived;
  unpack(decode<Envelope>(encode(pack(request))), [&]<class Arrived>(const Arrived& message) {
    if (std::is_same_v<Arrived, Request>) arrived = encode(message);
  });
  EXPECT_EQ(arrived, encode(request));

  using Answer = Result<typename Request::Answer>;
  for (const auto& answer : {Answer{Filler{}.filled<typename Request::Answer>()},
                             Answer{fail(Filler{}.filled<Error>())}}) {
    EXPECT_EQ(encode(decode<Answer>(encode(answer))), encode(answer));
  }
}

TEST(Envelope, EveryRemoteRequestAndItsAnswerArriveAsTheyLeft) {
  std::apply([]<class... Requests>(const Requests&...) { (expect_round_trip<Requests>(), ...); },
             RemoteRequests{});
}

TEST(Envelope, AnUnknownKindOrADamagedRequestIsRefused) {
  const auto ignore = [](const auto&) {};
  EXPECT_THROW(unpack(Envelope{.kind = std::tuple_size_v<RemoteRequests>}, ignore), Failure);
  auto damaged = pack(Filler{}.filled<WantPage>());
  damaged.request.pop_back();
  EXPECT_THROW(unpack(damaged, ignore), Failure);
}

}  // namespace
}  // namespace serene
