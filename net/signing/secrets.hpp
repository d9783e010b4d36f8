#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace serene {

// Creates what the folder lacks, and returns the files it made: the key ring, a CA of the
// cluster's own, a certificate and key for each node and for the operator, api.token and
// sealing.key. Never
// overwrites. Throws Failure if it cannot finish, such as for a new node without the CA's key.
std::vector<std::filesystem::path> create_secrets(const std::filesystem::path& dir,
                                                  const std::vector<std::string>& node_names);

// PEM files that serve for both ends of a mutual TLS connection.
struct TlsIdentity {
  std::filesystem::path ca;
  std::filesystem::path certificate;
  std::filesystem::path key;
};

// These throw Failure (bad_config) naming the file that is missing, unreadable, expired, from
// another CA or not the certificate's key.
TlsIdentity node_identity(const std::filesystem::path& dir, const std::string& name);
TlsIdentity operator_identity(const std::filesystem::path& dir);

std::filesystem::path api_token_file(const std::filesystem::path& dir);
// Without surrounding space. Throws Failure (bad_config) if it is missing or empty.
std::string read_api_token(const std::filesystem::path& dir);

}  // namespace serene
