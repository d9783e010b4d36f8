#include "net/signing/secrets.hpp"

#include <fmt/core.h>

#include <utility>

#include "net/signing/certificates.hpp"
#include "net/signing/key_ring.hpp"
#include "net/signing/sealing.hpp"
#include "net/signing/secret_files.hpp"
#include "util/bytes.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

using std::filesystem::path;

constexpr Duration certificate_lifetime = 3650 * one_day;
constexpr Duration ca_lifetime = 2 * certificate_lifetime;
constexpr std::size_t token_bytes = 32;

[[noreturn]] void refuse(const path& file, std::string_view problem) {
  throw Failure{ErrorCode::bad_config, fmt::format("{} {}", file.string(), problem)};
}

TlsIdentity files_of(const path& dir, const std::string& holder) {
  return {dir / "ca.pem", dir / (holder + ".pem"), dir / (holder + ".key")};
}

std::string node_holder(const std::string& name) {
  if (name.empty() || name.find('/') != std::string::npos || printable(name) != name) {
    throw Failure{
        ErrorCode::bad_config,
        fmt::format("the node name \"{}\" cannot be part of a file name", printable(name))};
  }
  return "node-" + name;
}

// Counts a file that cannot be looked at as there, so that it is never replaced.
bool is_present(const path& file) {
  std::error_code error;
  return symlink_status(file, error).type() != std::filesystem::file_type::not_found;
}

std::string read_required(const path& file) {
  auto content = read_secret(file);
  if (!content) refuse(file, "is missing: run `serenebot init`, or copy it from where you did");
  return std::move(*content);
}

Certificate read_certificate(const path& file) {
  auto certificate = certificate_from_pem(read_required(file));
  if (!certificate) refuse(file, "is unreadable: it is not a PEM certificate");
  return certificate;
}

PrivateKey read_key(const path& file) {
  auto key = private_key_from_pem(read_required(file));
  if (!key) refuse(file, "is unreadable: it is not a PEM private key without a passphrase");
  return key;
}

Credentials read_credentials(const TlsIdentity& files) {
  Credentials credentials{read_certificate(files.certificate), read_key(files.key)};
  if (!belong_together(credentials)) {
    refuse(files.key, "does not match " + files.certificate.string());
  }
  return credentials;
}

TlsIdentity checked(TlsIdentity files) {
  const auto ca = read_certificate(files.ca);
  const auto credentials = read_credentials(files);
  if (const auto reason = reason_to_refuse(*credentials.certificate, *ca)) {
    refuse(files.certificate, fmt::format("is not valid under {}: {}", files.ca.string(), *reason));
  }
  return files;
}

// A key is written before its certificate, so a run that was interrupted can be repeated.
class SecretsMaker {
 public:
  explicit SecretsMaker(const path& dir) : dir_{dir}, folder_{dir}, ca_{files_of(dir, "ca")} {}

  void add_identities(const std::vector<std::string>& holders) {
    for (const auto& holder : holders) refuse_if_stranded(files_of(dir_, holder));
    add_ca();
    for (const auto& holder : holders) add_identity(holder);
  }

  void add_token() {
    const auto file = api_token_file(dir_);
    if (is_present(file)) return;
    write(file, to_base64(random_bytes(token_bytes), Base64::url) + "\n", LockedFolder::owner_only);
  }

  void add_sealing_key() {
    const auto file = sealing_key_file(dir_);
    if (!is_present(file))
      write(file, to_base64(random_bytes(SealingKey::size)) + "\n", LockedFolder::owner_only);
  }

  const std::vector<path>& created() const { return created_; }

 private:
  void refuse_if_stranded(const TlsIdentity& files) const {
    if (is_present(files.certificate) && !is_present(files.ca)) {
      refuse(files.ca, fmt::format("is missing, and a new CA would not accept {}: restore it, or "
                                   "remove the certificates to start afresh",
                                   files.certificate.string()));
    }
    if (is_present(files.certificate) && !is_present(files.key)) {
      refuse(files.key, fmt::format("is missing: restore it, or remove {} to get a new pair",
                                    files.certificate.string()));
    }
    if (!is_present(files.certificate) && is_present(files.ca) && !is_present(ca_.key)) {
      refuse(ca_.key, fmt::format("is needed to issue {}: run `serenebot init` where it is kept",
                                  files.certificate.string()));
    }
  }

  void add_ca() {
    if (is_present(ca_.certificate)) return;
    const auto key = existing_or_new_key(ca_.key);
    const auto certificate = new_ca_certificate({"serenebot cluster CA", ca_lifetime}, *key);
    write(ca_.certificate, to_pem(*certificate), LockedFolder::readable_by_all);
  }

  void add_identity(const std::string& holder) {
    const auto files = files_of(dir_, holder);
    if (is_present(files.certificate)) return;
    const auto ca = read_credentials(ca_);
    const auto key = existing_or_new_key(files.key);
    const auto certificate = issue_certificate({holder, certificate_lifetime}, *key, ca);
    write(files.certificate, to_pem(*certificate), LockedFolder::readable_by_all);
  }

  PrivateKey existing_or_new_key(const path& file) {
    if (is_present(file)) return read_key(file);
    auto key = new_private_key();
    write(file, to_pem(*key), LockedFolder::owner_only);
    return key;
  }

  void write(const path& file, std::string_view content, mode_t mode) {
    folder_.write(file, content, mode);
    created_.push_back(file);
  }

  path dir_;
  LockedFolder folder_;
  TlsIdentity ca_;
  std::vector<path> created_;
};

std::vector<path> create_all_but_key_ring(const path& dir,
                                          const std::vector<std::string>& holders) {
  SecretsMaker maker{dir};
  maker.add_identities(holders);
  maker.add_token();
  maker.add_sealing_key();
  return maker.created();
}

}  // namespace

std::vector<path> create_secrets(const path& dir, const std::vector<std::string>& node_names) {
  std::vector<std::string> holders{"operator"};
  for (const auto& name : node_names) holders.push_back(node_holder(name));
  auto created = create_all_but_key_ring(dir, holders);
  const auto now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  if (create_key_ring(dir, now)) created.push_back(key_ring_file(dir));
  return created;
}

TlsIdentity node_identity(const path& dir, const std::string& name) {
  return checked(files_of(dir, node_holder(name)));
}

TlsIdentity operator_identity(const path& dir) {
  return checked(files_of(dir, "operator"));
}

path api_token_file(const path& dir) {
  return dir / "api.token";
}

std::string read_api_token(const path& dir) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const auto file = api_token_file(dir);
  auto content = read_required(file);
  if (content.starts_with(byte_order_mark)) content.erase(0, byte_order_mark.size());
  std::string token{trimmed(content)};
  if (token.empty()) refuse(file, "is empty: remove it and run `serenebot init`");
  if (printable(token) != token) refuse(file, "must hold one line of plain text");
  return token;
}

}  // namespace serene
