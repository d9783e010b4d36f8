// The least that each job can cost.
//
//   baseline fetch URL_LIST CA_FILE   for each line of input, a conditional GET of every URL and
//                                     then a line of output; only ETags are kept
//   baseline parse FILE...            our own parser, without sanitising; prints CPU seconds a file

#include <curl/curl.h>
#include <fmt/core.h>

#include <ctime>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/feed/feed.hpp"

namespace {

struct Target {
  std::string url;
  curl_slist* condition = nullptr;
  Target* next_of_host = nullptr;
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
  curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, target.next_of_host == nullptr ? 1L : 0L);
  curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
  curl_easy_setopt(easy, CURLOPT_DNS_CACHE_TIMEOUT, 0L);
  curl_easy_setopt(easy, CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  curl_easy_setopt(easy, CURLOPT_CAINFO, ca_file);
  return easy;
}

Target& finish(CURL* easy) {
  Target* target = nullptr;
  curl_header* etag = nullptr;
  curl_easy_getinfo(easy, CURLINFO_PRIVATE, &target);
  if (curl_easy_header(easy, "ETag", 0, CURLH_HEADER, -1, &etag) != CURLHE_OK) {
    throw std::runtime_error{"unexpected answer from " + target->url};
  }
  curl_slist_free_all(target->condition);
  target->condition =
      curl_slist_append(nullptr, fmt::format("If-None-Match: {}", etag->value).c_str());
  return *target;
}

// A host's URLs are fetched in turn, over one connection.
void fetch_all(CURLM* multi, std::span<Target*> hosts, const char* ca_file) {
  constexpr int at_once = 64;
  for (int busy = 0; busy > 0 || !hosts.empty();) {
    for (; busy < at_once && !hosts.empty(); ++busy, hosts = hosts.subspan(1)) {
      curl_multi_add_handle(multi, transfer_for(*hosts.front(), ca_file));
    }
    int ignored = 0;
    curl_multi_poll(multi, nullptr, 0, 100, nullptr);
    curl_multi_perform(multi, &ignored);
    while (const CURLMsg* done = curl_multi_info_read(multi, &ignored)) {
      CURL* easy = done->easy_handle;
      Target* next = finish(easy).next_of_host;
      curl_multi_remove_handle(multi, easy);
      curl_easy_cleanup(easy);
      if (next == nullptr) {
        --busy;
      } else {
        curl_multi_add_handle(multi, transfer_for(*next, ca_file));
      }
    }
  }
}

std::string_view origin_of(std::string_view url) {
  return url.substr(0, url.find('/', url.find("//") + 2));
}

void fetch(const char* url_list, const char* ca_file) {
  std::vector<Target> targets;
  std::ifstream list{url_list};
  for (std::string url; std::getline(list, url);) targets.push_back({url});
  std::vector<Target*> hosts;
  Target* previous = nullptr;
  for (Target& target : targets) {
    if (previous != nullptr && origin_of(previous->url) == origin_of(target.url)) {
      previous->next_of_host = &target;
    } else {
      hosts.push_back(&target);
    }
    previous = &target;
  }
  CURLM* multi = curl_multi_init();
  for (std::string line; std::getline(std::cin, line);) {
    fetch_all(multi, hosts, ca_file);
    std::cout << "done\n" << std::flush;
  }
}

double parse(std::span<char*> files) {
  const auto start = std::clock();
  for (const char* file : files) {
    std::string bytes(std::filesystem::file_size(file), '\0');
    std::ifstream{file}.read(bytes.data(), std::ssize(bytes));
    serene::value_or_throw(serene::parse_feed(std::string{bytes}, "http://example.com/feed", ""));
  }
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC /
         static_cast<double>(files.size());
}

}  // namespace

int main(int argc, char** argv) {
  const std::span arguments{argv, static_cast<std::size_t>(argc)};
  const std::string command = argc > 1 ? arguments[1] : "";
  if (command == "fetch" && argc > 3) {
    fetch(arguments[2], arguments[3]);
  } else if (command == "parse") {
    fmt::print("{}\n", parse(arguments.subspan(2)));
  } else {
    fmt::print(stderr, "usage: baseline fetch URL_LIST CA_FILE | parse FILE...\n");
    return 2;
  }
}
