#include "messages/commands/import_line.hpp"

#include "formats/feed/limits.hpp"
#include "formats/text/cleanup.hpp"
#include "formats/text/date.hpp"
#include "messages/commands/table.hpp"
#include "util/suggestion.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::size_t most_known_ids = 200'000;
constexpr std::size_t longest_validator = 8192;

[[noreturn]] void refuse(std::string message) {
  throw Failure{ErrorCode::bad_file, std::move(message)};
}

// A password in a URL is refused, and not repeated.
std::string fit_to_repeat(const std::string& url) {
  return url.find('@') == std::string::npos || Url::from_pasted(url) ? url : "";
}

std::string text_in(const Json& object, const char* name) {
  const auto member = object.find(name);
  if (member == object.end() || member->is_null()) return {};
  if (!member->is_string()) refuse(in_quotes(name) + " must be a string");
  return member->get<std::string>();
}

std::optional<Time> time_in(const Json& object, const char* name) {
  const auto text = text_in(object, name);
  if (text.empty()) return std::nullopt;
  const auto time = parse_date(text);
  if (!time) refuse(std::string{name} + " is no time such as 2026-01-31T08:00:00Z");
  return time;
}

// A misspelt `known_ids` would bring the flood that it is there to prevent.
void refuse_unknown_members(const Json& object) {
  std::vector<std::string_view> known{"etag",      "last_modified", "next_poll_at",
                                      "known_ids", "known_until",   "fetch_url",
                                      "title",     "site_url",      "folder"};
  for (const auto& parameter : control_command(SubscribeFeed::command).parameters)
    known.push_back(parameter.name);
  for (const auto& [name, value] : object.items()) {
    if (std::ranges::count(known, name) == 0)
      refuse("there is no member " + in_quotes(name) + "; " + suggestion(name, known));
  }
}

PriorState prior_state_in(const Json& object) {
  PriorState prior{text_in(object, "etag"), text_in(object, "last_modified")};
  for (const auto& validator : {prior.etag, prior.last_modified}) {
    if (validator.size() > longest_validator || printable(validator) != validator)
      refuse("etag or last_modified is not fit for a header; leave it out");
  }
  prior.next_poll_at = time_in(object, "next_poll_at");
  prior.known_until = time_in(object, "known_until");
  prior.title = cut_to(on_one_line(text_in(object, "title")), longest_title);
  // The feed's first document replaces it, so a bad one is no reason to refuse the line.
  if (const auto site = object.find("site_url"); site != object.end() && site->is_string()) {
    if (const auto url = Url::parse(site->get<std::string>())) prior.site_url = url->text();
  }
  const auto ids = object.find("known_ids");
  if (ids == object.end() || ids->is_null()) return prior;
  const auto is_id = [](const Json& id) { return id.is_string() || id.is_number_integer(); };
  if (!ids->is_array() || ids->size() > most_known_ids || !std::ranges::all_of(*ids, is_id)) {
    refuse("known_ids must be a list of at most 200,000 strings");
  }
  for (const auto& id : *ids)
    prior.known_ids.push_back(
        id_within_limit(trimmed(id.is_string() ? id.get<std::string>() : id.dump())));
  return prior;
}

void read_object(const std::string& text, ImportLine& line) {
  const auto object = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!object.is_object())
    refuse("it is not a JSON object; JSON Lines has each object on one line");
  refuse_unknown_members(object);
  const auto is_set = [&object](const char* name) {
    return object.contains(name) && !object[name].is_null() && object[name] != false;
  };
  const bool is_private = is_set("auth") || is_set("private");
  const auto url = text_in(object, "url");
  if (!is_private) line.shown.given = fit_to_repeat(url);
  line.shown.title = text_in(object, "title");
  line.shown.folder = text_in(object, "folder");
  if (url.empty() || (is_private && !Url::from_pasted(url)))
    refuse("it has no usable url; give one that starts with http:// or https://");

  Arguments arguments;
  for (const auto& parameter : control_command(SubscribeFeed::command).parameters) {
    const auto member = object.find(parameter.name);
    const auto value = member == object.end() ? std::nullopt : argument_in(parameter, *member);
    if (value)
      arguments[std::string{parameter.name}] = value_or_throw(checked_value(parameter, *value));
  }
  auto request = request_from<SubscribeFeed>(arguments);
  if (const auto moved = text_in(object, "fetch_url"); !moved.empty()) {
    if (is_private) refuse("a private feed has no fetch_url");
    read_argument(moved, request.settings.fetch_url);
  }
  line.details = {std::move(request.settings), prior_state_in(object)};
  line.url = std::move(request.url);
}

}  // namespace

ImportLine read_import_line(const ListedUrl& listed) {
  ImportLine line{{.line = listed.line, .title = listed.title, .folder = listed.folder}};
  try {
    if (listed.text.starts_with('{')) {
      read_object(listed.text, line);
    } else {
      line.shown.given = fit_to_repeat(listed.text);
      auto url = value_or_throw(Url::from_pasted(listed.text));
      if (listed.ambiguous) {
        throw Failure{
            ErrorCode::bad_url,
            "words follow the URL; remove them if they are tags, or write each space as %20"};
      }
      line.url = std::move(url);
    }
  } catch (const Failure& failure) {
    line.shown.message = failure.error().message;
  }
  return line;
}

}  // namespace serene
