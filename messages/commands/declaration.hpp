#pragma once

#include <algorithm>
#include <any>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "messages/commands/views.hpp"
#include "model/subscription.hpp"
#include "util/url.hpp"

// How a command is declared, once, for every place that offers it.
namespace serene {

// The values that someone gave for a command's parameters, by name.
using Arguments = std::map<std::string, std::string, std::less<>>;

// The value that clears a setting.
constexpr std::string_view null_argument = "null";

enum class Form : std::uint8_t {
  positional,   // required
  positionals,  // the remaining words: one or more
  optional_positional,
  any_positionals,  // the remaining words: perhaps none
  option,           // --name VALUE
  required_option,
  repeated_option,
  flag,  // --name
};

// Where people can use a command or a parameter. The shell counts as the command line.
enum class Offered : std::uint8_t { everywhere, command_line, http };

struct Parameter {
  std::string_view name;
  Form form = Form::positional;
  // What help shows for the value. N, DURATION, TIME and CIDR are checked; FILE and DIR complete.
  std::string_view placeholder;
  std::string_view help;
  std::vector<std::string_view> choices;
  Offered offered = Offered::everywhere;
  std::string_view spelling;    // the option's name on the command line, if that is not `name`
  std::string_view by_default;  // for the OpenAPI file
  bool clearable = false;       // it takes `null_argument`, or null in JSON
  bool may_be_zero = false;     // of a DURATION
  // A JSON object, which stays out of command lines and queries: a file holds it, or the body.
  bool is_secret_object = false;
  // Puts a value into the request. A parameter that the client acts on itself has none.
  void (*assign)(std::any& request, const std::string& value) = nullptr;

  bool is_positional() const { return form <= Form::any_positionals; }
  bool takes_one_word() const {
    return form == Form::positional || form == Form::optional_positional;
  }
  bool is_required() const { return form <= Form::positionals || form == Form::required_option; }
  std::string_view option_name() const { return spelling.empty() ? name : spelling; }
};

enum class Topic : std::uint8_t { standalone, feeds, hosts, events, cluster };

struct HttpRoute {
  std::string_view method;  // empty if the HTTP API does not offer the command
  std::string_view path;
  std::string_view operation_id;
  std::string_view details;               // for the OpenAPI file
  std::vector<std::string_view> accepts;  // the media types of a request's body, unless it is JSON
  std::vector<std::string_view> gives;    // the same for the answer
};

using Columns = std::vector<std::string_view>;

// A member of an answer as people like to read it, or "" for null.
using MemberText = std::function<std::string(std::string_view member)>;

// All that the command line, the shell, help, the HTTP API and the OpenAPI file know of a command.
struct Declaration {
  Topic topic = Topic::standalone;
  std::string_view help;
  std::string_view example;  // the words that follow its name
  std::vector<Parameter> parameters;
  HttpRoute route;
  std::string_view list;    // the member that holds the rows over HTTP; empty for a single record
  Columns columns;          // of the table that people see
  std::string_view cursor;  // the member that leads to the next page, for a command that has pages
  // A sentence that people see in place of the record.
  std::string (*confirmation)(const MemberText& text) = nullptr;
  Offered offered = Offered::everywhere;
};

// The commands of one topic, in the order of help. Only these are offered. Each is a struct with:
//   command         its name, of one word or two
//   Row             the type of each row of its answer
//   SERENE_FIELDS   its request; a command without this is never sent, but built from others
//   declaration()
template <class... Commands>
struct CommandList {};

// A time, or an age that the node counts back from its own clock.
struct Moment {
  std::optional<Time> at;
  Duration ago{};
  SERENE_FIELDS(at, ago)
};

// The value in its usual spelling. Fails with usage.
Result<std::string> checked_value(const Parameter& parameter, const std::string& value);

// These take a checked value. Only a URL or credentials can still be wrong, which throws Failure.
void read_argument(const std::string& text, std::string& field);
void read_argument(const std::string& text, Url& field);
void read_argument(const std::string& text, std::size_t& field);
void read_argument(const std::string& text, Duration& field);
void read_argument(const std::string& text, Moment& field);
void read_argument(const std::string& text, bool& field);
// JSON: {"username", "password"} or {"bearer"}.
void read_argument(const std::string& text, Authorization& field);

template <NamedEnum E>
void read_argument(const std::string& text, E& field) {
  const auto names = names_of(E{});
  field = static_cast<E>(std::ranges::find(names, text) - names.begin());
}

template <class T>
void read_argument(const std::string& text, std::optional<T>& field) {
  read_argument(text, field.emplace());
}

template <class T>
void read_argument(const std::string& text, std::optional<std::optional<T>>& field) {
  auto& setting = field.emplace();
  if (text != null_argument) read_argument(text, setting);
}

template <NamedEnum E>
std::vector<std::string_view> choices_of() {
  const auto names = names_of(E{});
  return {names.begin(), names.end()};
}

template <class Request, class Field>
Request& request_with(std::any& request, Field Request::* /*field*/) {
  return std::any_cast<Request&>(request);
}

// Binds a parameter to a field of the request, or with further pointers, to a field within that.
template <auto field, auto... inner>
Parameter sets(Parameter parameter) {
  parameter.assign = [](std::any& request, const std::string& value) {
    read_argument(value, ((request_with(request, field).*field).*....*inner));
  };
  return parameter;
}

// The two parameters of a command that has pages.
inline Parameter limit_parameter() {
  return {"limit", Form::option, "N", "stop after this many"};
}

inline Parameter after_parameter(std::string_view help = "the cursor of the page before") {
  return {"after", Form::option, "CURSOR", help, {}, Offered::http};
}

}  // namespace serene
