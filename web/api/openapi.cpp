#include "web/api/openapi.hpp"

#include <cctype>

#include "messages/commands/events.hpp"
#include "messages/json_schema.hpp"
#include "util/text.hpp"
#include "web/api/operations.hpp"

namespace serene {
namespace {

constexpr auto introduction =
    "Any node answers for the whole cluster. An argument may be in the query or in a JSON body, "
    "and an unknown one is refused. "
    "Times are RFC 3339 in UTC, and a missing value is null. Later releases may add members to any "
    "answer, and values to any enumeration.";

std::string capitalised(std::string_view words) {
  std::string text{words};
  text.front() = static_cast<char>(std::toupper(text.front()));
  return text;
}

Json json_content(const Json& schema) {
  return {{"application/json", {{"schema", schema}}}};
}

Json content_of(const std::vector<std::string_view>& media_types) {
  Json content;
  for (const auto type : media_types) content[std::string{type}] = Json::object();
  return content;
}

Json responses_with(const Json& content) {
  return {{"200", {{"description", "Done."}, {"content", content}}},
          {"default", {{"$ref", "#/components/responses/failure"}}}};
}

Json schema_of(const Parameter& parameter) {
  Json schema{{"type", "string"}};
  if (!parameter.choices.empty()) schema = Schemas::one_of(parameter.choices);
  if (!parameter.by_default.empty()) schema["default"] = parameter.by_default;
  if (parameter.placeholder == "SECONDS")
    schema = {{"type", "number"}, {"minimum", 0}, {"default", 0}};
  if (parameter.form == Form::flag) schema = {{"type", "boolean"}};
  if (parameter.is_secret_object) schema = {{"type", "object"}, {"additionalProperties", schema}};
  if (parameter.clearable) schema = {{"anyOf", Json::array({schema, {{"type", "null"}}})}};
  schema["description"] = capitalised(parameter.help) + ".";
  if (parameter.placeholder != "N") return schema;
  return {{"type", "integer"},
          {"minimum", 1},
          {"default", 500},
          {"description", "The most rows in a page. More than 5,000 counts as 5,000."}};
}

void add_arguments(Json& operation, const CommandSpec& spec) {
  if (!spec.route.accepts.empty()) {
    operation["requestBody"] = {{"required", true}, {"content", content_of(spec.route.accepts)}};
  }
  Json body{{"type", "object"}, {"required", Json::array()}};
  for (const auto& parameter : spec.parameters) {
    if ((spec.route.method == "POST" || spec.route.method == "PATCH") &&
        spec.route.accepts.empty()) {
      if (parameter.is_required()) body["required"].push_back(parameter.name);
      body["properties"][std::string{parameter.name}] = schema_of(parameter);
      operation["requestBody"] = {{"required", true}, {"content", json_content(body)}};
    } else {
      operation["parameters"].push_back({{"name", parameter.name},
                                         {"in", "query"},
                                         {"required", parameter.is_required()},
                                         {"schema", schema_of(parameter)}});
    }
  }
}

Json page_schema(const CommandSpec& spec, Schemas& schemas) {
  Json page{{"type", "object"}, {"required", Json::array({spec.list})}};
  page["properties"][std::string{spec.list}] = {{"type", "array"},
                                                {"items", spec.row_schema(schemas)}};
  if (spec.cursor.empty()) return page;
  page["required"].push_back(spec.cursor);
  // The event log has no last page.
  page["properties"][std::string{spec.cursor}] =
      spec.is<ReadEvents>()
          ? schemas.of<std::string>()
          : Json{{"type", Json::array({"string", "null"})},
                 {"description",
                  "Null on the last page. A page before it may be short or even empty."}};
  return page;
}

// Any answer may have `warnings`, so they are added to the schema that it refers to.
Json answer_content(const CommandSpec& spec, Schemas& schemas) {
  if (!spec.route.gives.empty()) return content_of(spec.route.gives);
  const auto reference = spec.list.empty()
                             ? spec.row_schema(schemas)
                             : schemas.define(capitalised(spec.list), page_schema(spec, schemas));
  const auto path = reference.at("$ref").get<std::string>();
  const auto warnings = schemas.define(
      "Warnings",
      {{"type", "array"},
       {"items", schemas.of<std::string>()},
       {"description",
        "Present when something is amiss, such as a part of the cluster being out of reach."}});
  auto& members = schemas.defined().at(path.substr(path.rfind('/') + 1))["properties"];
  if (!members.contains("warnings")) members["warnings"] = warnings;
  return json_content(reference);
}

Json operation_for(const CommandSpec& spec, Schemas& schemas) {
  Json operation{{"operationId", spec.route.operation_id}, {"summary", spec.help}};
  if (!spec.route.details.empty()) operation["description"] = spec.route.details;
  add_arguments(operation, spec);
  operation["responses"] = responses_with(answer_content(spec, schemas));
  return operation;
}

// The resources that are no commands.
void add_other_paths(Json& paths, Schemas& schemas) {
  const auto add = [&](const char* path, const char* id, const char* summary, const Json& content) {
    paths[path]["get"] = {
        {"operationId", id}, {"summary", summary}, {"responses", responses_with(content)}};
  };
  const auto ready = json_content(schemas.of<view::Ready>());
  add("/v1", "listOperations", "What this node offers under /v1",
      json_content(schemas.of<view::Operations>()));
  add("/healthz", "health", "Whether the process is serving",
      json_content(schemas.of<view::Alive>()));
  add("/readyz", "readiness", "Whether this node is fetching", ready);
  add("/metrics", "metrics", "This node's metrics, for Prometheus", content_of({"text/plain"}));
  add("/mirror/{url}", "mirror", "A feed's latest document, for a reader", content_of({"*/*"}));
  paths["/mirror/{url}"]["get"]["parameters"].push_back(
      {{"name", "url"},
       {"in", "path"},
       {"required", true},
       {"description", "The feed's whole URL, with its query, and not percent-encoded."},
       {"schema", {{"type", "string"}}}});
  paths["/readyz"]["get"]["responses"]["503"] = {{"description", "It has had to stop."},
                                                 {"content", ready}};
  for (const auto* open : {"/healthz", "/readyz", "/metrics"})
    paths[open]["get"]["security"] = Json::array();
}

}  // namespace

Json openapi_document() {
  Schemas schemas;
  Json paths;
  for (const auto& spec : operations()) {
    paths[std::string{spec.route.path}][lower_case(spec.route.method)] =
        operation_for(spec, schemas);
  }
  add_other_paths(paths, schemas);
  Json components;
  components["securitySchemes"]["token"] = {{"type", "http"},
                                            {"scheme", "bearer"},
                                            {"description",
                                             "The content of api.token, or a token from "
                                             "/v1/tokens. GET /v1 gives each operation's scope."}};
  components["responses"]["failure"] = {
      {"description", "Refused or failed. With retry_at comes a Retry-After header."},
      {"content", json_content(schemas.of<view::Failure>())}};
  components["schemas"] = schemas.defined();
  return {{"openapi", "3.1.0"},
          {"info", {{"title", "serenebot"}, {"version", "1"}, {"description", introduction}}},
          {"servers", Json::array({{{"url", "http://127.0.0.1:8201"}}})},
          {"security", Json::array({{{"token", Json::array()}}})},
          {"paths", paths},
          {"components", components}};
}

}  // namespace serene
