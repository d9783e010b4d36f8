#pragma once

#include <curl/curl.h>

#include <new>
#include <string>

#include "util/handles.hpp"

namespace serene {

using CurlEasy = Owned<CURL, curl_easy_cleanup>;
using CurlMulti = Owned<CURLM, curl_multi_cleanup>;
using CurlShare = Owned<CURLSH, curl_share_cleanup>;
using CurlList = Owned<curl_slist, curl_slist_free_all>;

inline void initialise_curl() {
  [[maybe_unused]] static const auto once = curl_global_init(CURL_GLOBAL_DEFAULT);
}

// A handle for HTTP and HTTPS only, which ignores proxy variables and leaves signals alone.
inline CurlEasy new_curl_easy() {
  CurlEasy easy{curl_easy_init()};
  if (!easy) throw std::bad_alloc{};
  curl_easy_setopt(easy.get(), CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(easy.get(), CURLOPT_PROXY, "");
  curl_easy_setopt(easy.get(), CURLOPT_NOSIGNAL, 1L);
  // With a CA folder set, as Debian's default is, libcurl reloads the bundle for each connection.
  curl_easy_setopt(easy.get(), CURLOPT_CAPATH, nullptr);
  return easy;
}

inline void append(CurlList& list, const std::string& line) {
  auto* head = curl_slist_append(list.get(), line.c_str());
  if (head == nullptr) throw std::bad_alloc{};
  if (!list) list.reset(head);
}

}  // namespace serene
