#pragma once

#include <functional>
#include <string>
#include <vector>

#include "util/codec.hpp"

namespace serene {

// A command on its way to a node. `request` is the encoding of the struct that has this name.
struct Command {
  std::string name;
  std::string request;
  SERENE_FIELDS(name, request)
};

template <class C>
Command command_of(const C& request) {
  return {std::string{C::command}, encode(request)};
}

// A page of events or entries ends with the row that takes it past this size.
constexpr std::size_t page_bytes_of_content = 2'000'000;

template <class Row>
struct Reply {
  std::vector<Row> rows;
  std::vector<std::string> warnings;  // such as a part of the cluster being out of reach
  std::string cursor;                 // pass it as `after` to get the next page
  SERENE_FIELDS(rows, warnings, cursor)
};

template <class C>
using ReplyTo = Reply<typename C::Row>;

// Runs a command and waits for its encoded reply. Any number of threads may call it at once.
using Execute = std::function<Result<std::string>(const Command&)>;

// Throws Failure if the command fails.
template <class C>
ReplyTo<C> run(const Execute& execute, const C& request) {
  return decode<ReplyTo<C>>(value_or_throw(execute(command_of(request))));
}

}  // namespace serene
