#pragma once

#include "model/purposes.hpp"
#include "util/error.hpp"
#include "util/http.hpp"

// What is kept to answer questions about past requests.
namespace serene {

constexpr Duration host_days_kept = 30 * one_day;

// The requests to a host on one day that had one purpose and one status.
struct DayCount {
  Time day;  // its start, in UTC
  Purpose purpose = Purpose::poll;
  bool for_robots = false;
  int status = 0;  // zero if no answer came
  std::uint64_t requests = 0;
  std::uint64_t bytes = 0;
  SERENE_RECORD(day, purpose, for_robots, status, requests, bytes)
};

struct CapturedHop {
  std::string url;
  Headers request_headers;
  std::optional<int> status;
  Headers headers;
  SERENE_RECORD(url, request_headers, status, headers)

  static constexpr auto member_docs =
      std::to_array<MemberDoc>({{"request_headers", "The conditional ones."},
                                {"headers", "Without the values of cookies."}});
};

struct CapturedResponse {
  Time at;
  std::string url;
  std::optional<int> status;
  std::optional<Error> error;
  std::vector<CapturedHop> hops;
  Headers headers;
  std::uint64_t bytes = 0;
  std::string body;
  bool truncated = false;
  SERENE_RECORD(at, url, status, error, hops, headers, bytes, body, truncated)

  static constexpr auto member_docs = std::to_array<MemberDoc>(
      {{"hops", "Every request of the poll, the last one too."},
       {"body", "Its first megabyte, decompressed. That of an error is never read."}});
};

}  // namespace serene
