#include "net/signing/sealing.hpp"

#include <fmt/format.h>
#include <sodium.h>

#include "model/private_name.hpp"
#include "net/signing/secret_files.hpp"
#include "util/bytes.hpp"
#include "util/codec.hpp"

namespace serene {
namespace {

constexpr std::size_t name_bytes = 16;

}  // namespace

SealingKey::SealingKey(std::string bytes) : bytes_{std::move(bytes)} {
  initialise_sodium();
}

std::string SealingKey::keyed_hash(std::string_view use, std::string_view message,
                                   std::size_t bytes) const {
  const auto input = fmt::format("{}\n{}", use, message);
  std::string hash(bytes, '\0');
  crypto_generichash(writable_data(hash), hash.size(), unsigned_data(input), input.size(),
                     unsigned_data(bytes_), bytes_.size());
  return hash;
}

Url SealingKey::name_for(const FeedSecret& secret) const {
  auto name = secret.url.origin().append(private_path);
  for (const unsigned char byte :
       keyed_hash("name", secret.url.text() + "\n" + secret.authorization, name_bytes)) {
    name += fmt::format("{:02x}", byte);
  }
  return value_or_throw(Url::parse(name));
}

std::string SealingKey::seal(const FeedSecret& secret) const {
  return seal_bytes(encode(secret));
}

Result<FeedSecret> SealingKey::open(std::string_view sealed) const {
  return open_bytes(sealed).map(decode<FeedSecret>);
}

std::string SealingKey::seal_bytes(std::string_view plain) const {
  const auto nonce = keyed_hash("nonce", plain, crypto_secretbox_NONCEBYTES);
  std::string box(plain.size() + crypto_secretbox_MACBYTES, '\0');
  crypto_secretbox_easy(writable_data(box), unsigned_data(plain), plain.size(),
                        unsigned_data(nonce),
                        unsigned_data(keyed_hash("box", "", crypto_secretbox_KEYBYTES)));
  return nonce + box;
}

Result<std::string> SealingKey::open_bytes(std::string_view sealed) const {
  constexpr std::size_t overhead = crypto_secretbox_NONCEBYTES + crypto_secretbox_MACBYTES;
  if (sealed.size() > overhead) {
    const auto box = sealed.substr(crypto_secretbox_NONCEBYTES);
    std::string plain(sealed.size() - overhead, '\0');
    if (crypto_secretbox_open_easy(
            writable_data(plain), unsigned_data(box), box.size(), unsigned_data(sealed),
            unsigned_data(keyed_hash("box", "", crypto_secretbox_KEYBYTES))) == 0) {
      return plain;
    }
  }
  return fail(ErrorCode::bad_config,
              "this node's sealing.key is not the one that sealed the feed's credentials; every "
              "node needs the same");
}

std::filesystem::path sealing_key_file(const std::filesystem::path& dir) {
  return dir / "sealing.key";
}

Result<SealingKey> load_sealing_key(const std::filesystem::path& dir) {
  return attempt([file = sealing_key_file(dir)] {
    const auto text = read_secret(file);
    if (!text) {
      throw Failure{ErrorCode::bad_config,
                    file.string() +
                        " is missing, and private feeds need it: run `serenebot init` once, and "
                        "copy the file to every node"};
    }
    auto bytes = from_base64(*text).value_or("");
    if (bytes.size() != SealingKey::size)
      throw Failure{ErrorCode::bad_config,
                    file.string() + " is damaged: restore it from another node"};
    return SealingKey{std::move(bytes)};
  });
}

}  // namespace serene
