#include "messages/json.hpp"

namespace serene {

Json or_null(const std::string& text) {
  return text.empty() ? Json{} : Json(text);
}

Json or_null(const std::optional<Time>& time) {
  return time ? Json(to_rfc3339(*time)) : Json{};
}

Json to_json(const Entry& entry) {
  auto enclosures = Json::array();
  for (const auto& enclosure : entry.enclosures) {
    enclosures.push_back({{"url", enclosure.url},
                          {"type", or_null(enclosure.type)},
                          {"length", enclosure.length ? Json(*enclosure.length) : Json{}}});
  }
  Json json;
  json["key"] = entry.key;
  json["revision"] = entry.revision;
  json["id"] = or_null(entry.id);
  json["url"] = or_null(entry.url);
  json["title"] = or_null(entry.title);
  json["author"] = or_null(entry.author);
  json["published"] = or_null(entry.published);
  json["updated"] = or_null(entry.updated);
  json["summary"] = or_null(entry.summary);
  json["content_html"] = or_null(entry.content_html);
  json["image_url"] = or_null(entry.image_url);
  json["enclosures"] = std::move(enclosures);
  return json;
}

Json to_json(const Event& event) {
  Json json{{"type", nullptr}, {"at", to_rfc3339(event.at)}, {"feed_url", event.feed_url}};
  switch (event.type) {
    case Event::Type::new_entry:
    case Event::Type::updated_entry:
      json["type"] = "entry";
      json["change"] = event.type == Event::Type::new_entry ? "new" : "updated";
      json["entry"] = event.entry ? to_json(*event.entry) : Json{};
      break;
    case Event::Type::image:
      json["type"] = "image";
      json["entry_key"] = event.entry_key;
      json["image_url"] = event.url;
      break;
    case Event::Type::icon:
      json["type"] = "icon";
      json["icon_url"] = event.url;
      json["media_type"] = event.media_type;
      break;
    case Event::Type::feed:
      json["type"] = "feed";
      json["status"] = name_of(event.status);
      json["fetch_url"] = event.url;
      break;
  }
  return json;
}

Json to_json(const Error& error) {
  Json json{{"code", name_of(error.code)}, {"message", error.message}};
  if (error.retry_at) json["retry_at"] = to_rfc3339(*error.retry_at);
  if (error.code == ErrorCode::not_a_feed) json["candidates"] = error.candidates;
  return json;
}

std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace serene
