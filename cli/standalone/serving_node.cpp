#include "cli/standalone/serving_node.hpp"

#include <spdlog/spdlog.h>

#include "config/values.hpp"
#include "net/signing/secrets.hpp"
#include "util/url.hpp"
#include "web/public/public_site.hpp"

namespace serene {

ServingNode::ServingNode(const Settings& settings, const NodeSettings& own)
    : own_{own}, api_token_{own.api ? read_api_token(settings.secrets) : ""} {
  start(settings);
}

void ServingNode::follow_the_clock() {
  if (!node_->must_restart()) return;
  api_.reset();
  public_listener_.reset();
  const auto settings = node_->settings();
  start(settings);
}

void ServingNode::start(const Settings& settings) {
  node_.emplace(settings, own_.name);
  if (!Url::parse(settings.bot.url).value().secure()) {
    spdlog::warn(
        "bot_url_not_https effect=\"verifiers of signatures read the keys only over HTTPS\"");
  }
  if (own_.public_pages && settings.bot.contact.empty()) {
    spdlog::warn(
        "bot_contact_missing effect=\"the public page tells publishers of nobody to write to; set "
        "[bot] contact\"");
  }
  if (own_.public_pages) {
    public_listener_.emplace(*own_.public_pages,
                             public_site(
                                 std::bind_front(&Node::settings, &*node_),
                                 [this] { return node_->key_directory(); }, executor()));
    spdlog::info("listening listener=public address={}", to_text(*own_.public_pages));
  }
  if (own_.api) {
    api_.emplace(*own_.api, api_token_, executor(), [this] { return node_->is_ready(); });
    spdlog::info("listening listener=api address={}", to_text(*own_.api));
  }
}

Execute ServingNode::executor() {
  return [this](const Command& command) { return node_->execute(command); };
}

void ServingNode::throw_if_failed() const {
  if (const auto error = node_->fatal_error()) throw Failure{*error};
}

}  // namespace serene
