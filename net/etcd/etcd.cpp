#include "net/etcd/etcd.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "net/etcd/worker.hpp"
#include "util/bytes.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

using nlohmann::json;

struct Verdict {
  json document;
  bool repeated = false;
};

Failure refusal(std::string_view path, const EtcdGateway::Answer& answer) {
  if (answer.body.find("CommonName") != std::string::npos) {
    return {ErrorCode::unavailable,
            "with authentication on, etcd refuses a client certificate that has a CommonName; "
            "issue etcd_certificate without one"};
  }
  constexpr std::size_t most_quoted = 200;
  return {ErrorCode::unavailable,
          fmt::format("etcd refused {} with HTTP {}: {}", path, answer.status,
                      printable(trimmed(answer.body.substr(0, most_quoted))))};
}

// Gives the gateway a new token, or none if etcd has authentication turned off.
void authenticate(EtcdGateway& gateway) {
  constexpr auto path = "/v3/auth/authenticate";
  const auto& cluster = gateway.cluster();
  gateway.use_token("");
  const json request{{"name", cluster.settings.user}, {"password", cluster.password}};
  const auto answer = value_or_throw(gateway.post(path, request.dump()));
  if (answer.status == 200) return gateway.use_token(json::parse(answer.body).at("token"));
  if (answer.body.find("authentication is not enabled") != std::string::npos) return;
  if (answer.body.find("authentication failed") == std::string::npos) throw refusal(path, answer);
  throw Failure{ErrorCode::unavailable, "etcd refused the name or the password of user " +
                                            in_quotes(cluster.settings.user)};
}

// Throws Failure unless etcd accepts the request.
Verdict ask(EtcdGateway& gateway, std::string_view path, const json& request) {
  auto answer = value_or_throw(gateway.post(path, request.dump()));
  // A token is missing at first, and later expires or is forgotten.
  const bool may_lack_token = answer.status == 400 || answer.status == 401;
  if (may_lack_token && !gateway.cluster().settings.user.empty()) {
    const bool repeated = answer.repeated;
    authenticate(gateway);
    answer = value_or_throw(gateway.post(path, request.dump()));
    answer.repeated |= repeated;
  }
  auto document = json::parse(answer.body, nullptr, false);
  if (answer.status != 200 || !document.is_object() || document.contains("error"))
    throw refusal(path, answer);
  return {std::move(document), answer.repeated};
}

// The gateway leaves out empty fields, and writes 64-bit numbers as strings.
std::string bytes_at(const json& object, const char* field) {
  return from_base64(object.value(field, "")).value();
}

std::int64_t number_at(const json& object, const char* field) {
  return std::stoll(object.value(field, "0"));
}

// The first key beyond all that have the prefix. To etcd a single zero byte means no end.
std::string end_of(std::string prefix) {
  while (prefix.ends_with('\xff')) prefix.pop_back();
  if (prefix.empty()) return {'\0'};
  ++prefix.back();
  return prefix;
}

std::vector<Coordinator::Row> read_range(EtcdGateway& gateway, const Coordinator::Range& range) {
  const json request{
      {"key", to_base64(std::max(range.prefix, range.after + '\0'))},
      {"range_end", to_base64(end_of(range.prefix))},
      {"limit", range.limit},
      {"min_mod_revision", std::to_string(range.changed_after > 0 ? range.changed_after + 1 : 0)}};
  auto found = ask(gateway, "/v3/kv/range", request).document;
  std::vector<Coordinator::Row> rows;
  for (const auto& row : found["kvs"]) {
    rows.push_back({bytes_at(row, "key"), bytes_at(row, "value"), number_at(row, "mod_revision")});
  }
  return rows;
}

std::int64_t commit(EtcdGateway& gateway, const Coordinator::Transaction& transaction) {
  json request{{"compare", json::array()}, {"success", json::array()}};
  if (transaction.guard) {
    request["compare"].push_back({{"key", to_base64(transaction.guard->first)},
                                  {"target", "MOD"},
                                  {"result", "EQUAL"},
                                  {"mod_revision", std::to_string(transaction.guard->second)}});
  }
  for (const auto& [key, value] : transaction.puts) {
    request["success"].push_back(
        {{"request_put", {{"key", to_base64(key)}, {"value", to_base64(value)}}}});
  }
  for (const auto& key : transaction.erasures) {
    request["success"].push_back({{"request_delete_range", {{"key", to_base64(key)}}}});
  }
  const auto [document, repeated] = ask(gateway, "/v3/kv/txn", request);
  const bool applied = document.value("succeeded", false);
  // The guard may have been broken by our own first attempt, so "false" could be a lie.
  if (!applied && repeated) {
    throw Failure{ErrorCode::unavailable, "an etcd member failed, and may have made the write"};
  }
  return applied ? number_at(document.at("header"), "revision") : 0;
}

void compact_before(EtcdGateway& gateway, std::int64_t revision) {
  try {
    ask(gateway, "/v3/kv/compaction", {{"revision", std::to_string(revision)}});
  } catch (const Failure& failure) {
    const bool done_already =
        failure.error().message.find("has been compacted") != std::string::npos;
    if (!done_already) throw;
  }
}

struct Lease {
  std::int64_t id = 0;
  std::chrono::seconds lifetime{};
};

bool renew(EtcdGateway& gateway, const Lease& lease) {
  const auto renewal = ask(gateway, "/v3/lease/keepalive", {{"ID", std::to_string(lease.id)}});
  return number_at(renewal.document.at("result"), "TTL") > 0;
}

void keep_in_place(EtcdGateway& gateway, Lease& lease, const std::string& key,
                   const std::string& value, std::chrono::seconds lifetime) {
  if (lease.id == 0 || lease.lifetime != lifetime || !renew(gateway, lease)) {
    const auto grant = ask(gateway, "/v3/lease/grant", {{"TTL", lifetime.count()}});
    lease = {number_at(grant.document, "ID"), lifetime};
  }
  auto rows = ask(gateway, "/v3/kv/range", {{"key", to_base64(key)}}).document["kvs"];
  if (!rows.empty() && bytes_at(rows[0], "value") == value &&
      number_at(rows[0], "lease") == lease.id) {
    return;
  }
  ask(gateway, "/v3/kv/put",
      {{"key", to_base64(key)}, {"value", to_base64(value)}, {"lease", std::to_string(lease.id)}});
}

// Turns what a call throws into its result.
template <class T>
void submit(EtcdWorker& worker, const Coordinator::Done<T>& done,
            std::function<Result<T>(EtcdGateway&)> call) {
  worker.enqueue<T>(
      [call = std::move(call)](EtcdGateway& gateway) -> Result<T> {
        try {
          return call(gateway);
        } catch (const Failure& failure) {
          return fail(failure.error());
        } catch (const std::exception& error) {
          return fail(ErrorCode::unavailable,
                      "cannot understand etcd's answer: " + printable(error.what()));
        }
      },
      done);
}

std::string password_of(const EtcdSettings& settings) {
  if (settings.user.empty()) return {};
  const auto text = read_file(settings.password_file, 4096);
  if (!text) throw Failure{ErrorCode::bad_config, "etcd_password_file: " + text.error().message};
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  return std::string{
      trimmed(std::string_view{*text}.substr(text->starts_with(byte_order_mark) ? 3 : 0))};
}

class EtcdCoordinator final : public Coordinator {
 public:
  explicit EtcdCoordinator(const EtcdSettings& settings)
      : cluster_{settings, password_of(settings)} {}

  // All workers stop before any is destroyed, since a callback of one may call into another.
  ~EtcdCoordinator() override {
    cluster_.closing = true;
    for (auto* worker : {&checks_, &claims_, &presence_, &bulk_}) worker->stop();
  }

  void read(Range range, Done<std::vector<Row>> done) override {
    auto& worker = range.limit == 0 ? checks_ : bulk_;
    submit<std::vector<Row>>(worker, done, [range = std::move(range)](auto& gateway) {
      return read_range(gateway, range);
    });
  }

  void write(Transaction transaction, Done<std::int64_t> done) override {
    auto& worker = transaction.urgent ? claims_ : bulk_;
    submit<std::int64_t>(worker, done, [transaction = std::move(transaction)](auto& gateway) {
      return commit(gateway, transaction);
    });
  }

  void announce(std::string key, std::string value, Duration lifetime, Done<void> done) override {
    submit<void>(presence_, done,
                 [this, key = std::move(key), value = std::move(value), lifetime](auto& gateway) {
                   keep_in_place(gateway, leases_[key], key, value,
                                 std::chrono::ceil<std::chrono::seconds>(lifetime));
                   return Result<void>{};
                 });
  }

  void compact(std::int64_t revision, Done<void> done) override {
    submit<void>(bulk_, done, [revision](auto& gateway) {
      compact_before(gateway, revision);
      return Result<void>{};
    });
  }

 private:
  EtcdCluster cluster_;
  std::map<std::string, Lease> leases_;  // by key; only the presence worker touches it
  EtcdWorker checks_{cluster_};
  EtcdWorker claims_{cluster_};
  EtcdWorker presence_{cluster_};
  EtcdWorker bulk_{cluster_};
};

}  // namespace

std::unique_ptr<Coordinator> make_etcd_coordinator(const EtcdSettings& settings) {
  initialise_curl();
  return std::make_unique<EtcdCoordinator>(settings);
}

}  // namespace serene
