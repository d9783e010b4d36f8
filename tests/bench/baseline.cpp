// The least that each job can cost. Each command prints its CPU seconds per item.
//
//   baseline fetch URL_LIST [CA_FILE]   a conditional GET on a new connection, nothing kept
//   baseline sign                       one Ed25519 signature
//   baseline parse FILE...              our own parser, without sanitising

#include <curl/curl.h>
#include <fmt/core.h>
#include <sodium.h>

#include <array>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "formats/feed/feed.hpp"

namespace {

double cpu_seconds_each(std::size_t items, const std::function<void()>& work) {
  const auto start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / static_cast<double>(items);
}

struct Target {
  std::string url;
  curl_slist* condition = nullptr;
};

CURL* transfer_for(Target& target, const char* ca_file) {
  CURL* easy = curl_easy_init();
  curl_write_callback discard = [](char*, std::size_t, std::size_t size, void*) { return size; };
  curl_easy_setopt(easy, CURLOPT_URL, target.url.c_str());
  curl_easy_setopt(easy, CURLOPT_PRIVATE, &target);
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, target.condition);
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
  curl_easy_setopt(easy, CURLOPT_PROXY, "");
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
  curl_easy_setopt(easy, CURLOPT_DNS_CACHE_TIMEOUT, 0L);
  curl_easy_setopt(easy, CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  if (ca_file != nullptr) curl_easy_setopt(easy, CURLOPT_CAINFO, ca_file);
  return easy;
}

void finish(CURL* easy, long expected_status) {
  Target* target = nullptr;
  long status = 0;
  curl_header* etag = nullptr;
  curl_easy_getinfo(easy, CURLINFO_PRIVATE, &target);
  curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
  if (status != expected_status) throw std::runtime_error{"unexpected answer from " + target->url};
  if (status == 200 && curl_easy_header(easy, "ETag", 0, CURLH_HEADER, -1, &etag) == CURLHE_OK) {
    target->condition =
        curl_slist_append(nullptr, fmt::format("If-None-Match: {}", etag->value).c_str());
  }
}

void fetch_all(CURLM* multi, std::span<Target> targets, const char* ca_file, long expected_status) {
  constexpr int at_once = 64;
  for (int running = 0; running > 0 || !targets.empty();) {
    for (; running < at_once && !targets.empty(); ++running, targets = targets.subspan(1)) {
      curl_multi_add_handle(multi, transfer_for(targets.front(), ca_file));
    }
    curl_multi_poll(multi, nullptr, 0, 100, nullptr);
    curl_multi_perform(multi, &running);
    int left = 0;
    while (const CURLMsg* done = curl_multi_info_read(multi, &left)) {
      CURL* easy = done->easy_handle;
      finish(easy, expected_status);
      curl_multi_remove_handle(multi, easy);
      curl_easy_cleanup(easy);
    }
  }
}

double fetch(const char* url_list, const char* ca_file) {
  std::vector<Target> targets;
  std::ifstream list{url_list};
  for (std::string url; std::getline(list, url);) targets.push_back({url});
  CURLM* multi = curl_multi_init();
  fetch_all(multi, targets, ca_file, 200);
  return cpu_seconds_each(targets.size(), [&] { fetch_all(multi, targets, ca_file, 304); });
}

double sign() {
  constexpr std::size_t count = 10'000;
  std::array<unsigned char, crypto_sign_PUBLICKEYBYTES> public_key{};
  std::array<unsigned char, crypto_sign_SECRETKEYBYTES> secret_key{};
  std::array<unsigned char, crypto_sign_BYTES> signature{};
  const std::array<unsigned char, 400> base{};
  if (sodium_init() < 0) throw std::runtime_error{"libsodium did not start"};
  crypto_sign_keypair(public_key.data(), secret_key.data());
  return cpu_seconds_each(count, [&] {
    for (std::size_t done = 0; done < count; ++done) {
      crypto_sign_detached(signature.data(), nullptr, base.data(), base.size(), secret_key.data());
    }
  });
}

double parse(std::span<char*> files) {
  return cpu_seconds_each(files.size(), [&] {
    for (const char* file : files) {
      std::string bytes(std::filesystem::file_size(file), '\0');
      std::ifstream{file}.read(bytes.data(), std::ssize(bytes));
      serene::value_or_throw(serene::parse_feed(std::string{bytes}, "http://example.com/feed", ""));
    }
  });
}

}  // namespace

int main(int argc, char** argv) {
  const std::span arguments{argv, static_cast<std::size_t>(argc)};
  const std::string command = argc > 1 ? arguments[1] : "";
  if (command == "fetch" && argc > 2) {
    fmt::print("{}\n", fetch(arguments[2], argc > 3 ? arguments[3] : nullptr));
  } else if (command == "sign") {
    fmt::print("{}\n", sign());
  } else if (command == "parse") {
    fmt::print("{}\n", parse(arguments.subspan(2)));
  } else {
    fmt::print(stderr, "usage: baseline fetch URL_LIST [CA_FILE] | sign | parse FILE...\n");
    return 2;
  }
}
