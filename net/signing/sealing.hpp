#pragma once

#include <filesystem>

#include "util/error.hpp"
#include "util/url.hpp"

namespace serene {

// What it takes to fetch a private feed.
struct FeedSecret {
  Url url;
  std::string authorization;  // the header's value, or ""
  bool url_is_secret = false;
  SERENE_RECORD(url, authorization, url_is_secret)
};

// The cluster's key for private feeds.
class SealingKey {
 public:
  static constexpr std::size_t size = 32;

  explicit SealingKey(std::string bytes);

  // The same for the same URL and credentials.
  Url name_for(const FeedSecret& secret) const;
  // The same for the same secret, so that an edit which changes nothing can be told.
  std::string seal(const FeedSecret& secret) const;
  // Fails with bad_config if another key sealed it.
  Result<FeedSecret> open(std::string_view sealed) const;

  // The same for whatever else may hold a feed's secret.
  std::string seal_bytes(std::string_view plain) const;
  Result<std::string> open_bytes(std::string_view sealed) const;

 private:
  // Each use has a key of its own, derived from ours.
  std::string keyed_hash(std::string_view use, std::string_view message, std::size_t bytes) const;

  std::string bytes_;
};

std::filesystem::path sealing_key_file(const std::filesystem::path& dir);

// Fails with bad_config, and says what to do, if the file is missing or damaged.
Result<SealingKey> load_sealing_key(const std::filesystem::path& dir);

}  // namespace serene
