#include "cli/standalone/standalone.hpp"

namespace serene {

// clang-format off
std::vector<StandaloneCommand> standalone_commands() {
  using enum Form;
  const Parameter file{"file", positional, "FILE", "a saved copy, or - for standard input"};
  const Parameter source{"url", required_option, "URL", "where it came from; nothing is fetched"};
  const Parameter type{"content-type", option, "TYPE", "the Content-Type that it was served with"};
  const Parameter network{"allow-network", repeated_option, "CIDR",
                          "let feeds be on this private network; may be repeated"};
  const Parameter unconfined{"sandbox-optional", flag, "", "parse even if seccomp is refused"};
  return {
    {"run", run_alone, "Poll feeds on one node and show what is new (--json: every event)",
     "https://blog.example/feed.xml feeds.opml --once",
     {{"sources", any_positionals, "URL|FILE", "feeds to subscribe to, and lists to import"},
      {"once", flag, "", "exit when nothing is due or in flight"},
      {"data", option, "DIR", "where to keep the store and secrets (default: serenebot-data)"},
      network}},
    {"init", run_init, "Create the secrets that the configuration needs"},
    {"node", run_node, "Run a node in the foreground; it needs no configuration",
     "",
     {{"name", optional_positional, "NAME", "which, if the configuration has several"}}},
    {"up", run_trial_cluster, "Run a trial cluster on this machine, etcd included",
     "--data trial",
     {{"data", option, "DIR", "where to keep it (default: serenebot-data/trial)"}}},
    {"shell", open_shell, "Give commands to a cluster at a prompt, or from standard input",
     "--node a"},
    {"check", run_check, "Fetch a feed once and say whether it is fit for the catalogue",
     "https://blog.example/feed.xml",
     {{"url", positional, "URL", "the feed"}, network}},
    {"mirror", run_mirror, "Print a reader's list of feeds with the mirror before each URL",
     "feeds.opml --base http://reader:TOKEN@127.0.0.1:8201",
     {{"file", positional, "FILE", "OPML or one URL a line; - for standard input"},
      {"base", required_option, "URL", "a node's API, such as http://reader:TOKEN@bot.lan:8201"}}},
    {"inspect feed", run_inspect_feed, "Show what the bot reads in saved feeds",
     "saved.xml --url https://blog.example/feed.xml",
     {{"file", positionals, "FILE", "saved copies, or - for standard input"}, source, type,
        {"embed-host", repeated_option, "HOST", "keep frames from this host; may be repeated"},
      unconfined}},
    {"inspect page", run_inspect_page, "Show the preview image of a saved page",
     "saved.html --url https://blog.example/post",
     {file, source, type, unconfined}},
    {"inspect robots", run_inspect_robots, "Show what a saved robots.txt allows",
     "robots.txt --url https://blog.example/feed.xml",
     {file,
      {"url", required_option, "URL", "the address to ask about; nothing is fetched"},
      {"agent", option, "NAME", "the bot's name (default: SereneReader)"},
      unconfined}},
    {"inspect opml", run_inspect_opml, "List the feeds in an OPML file",
     "feeds.opml", {file, unconfined}},
  };
}
// clang-format on

}  // namespace serene
